// Command sample prints what its functions return, and then the marks.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
)

func main() {
	fmt.Println(atLeast(2), below(1), isFull(nil), either(true, true), either(false, len(os.Args) > 1), count([]string{"a", "", "b"}), sign(0))
	_ = json.NewEncoder(os.Stdout).Encode(toggle.Take())
}
