// The client reads and writes etcd for as long as it runs, and prints the history that Quorate checks.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"time"
)

const (
	// Each member gets a write and a read this often.
	period = 1500 * time.Millisecond
	// A write that has failed is followed sooner, so that the end of an outage shows.
	retry   = 250 * time.Millisecond
	timeout = time.Second
	// registers is how many keys are written again and again, so that operations contend.
	registers = 3
)

func main() {
	quorum := flag.String("quorum", "etcd/etcd", "the members' quorum, as namespace/name")
	// A follower stands after 1 to 2 s. This allows for one split vote, and for a write that waits out its timeout.
	election := flag.Duration("election", 6*time.Second, "how long replacing a leader may take")
	local := flag.Bool("local-reads", false, "let each member answer reads by itself, which is not linearizable")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name the members, each as host:port")
	}
	host, err := os.Hostname()
	if err != nil {
		log.Fatal(err)
	}
	c := &client{name: fmt.Sprint(host, "-", time.Now().Unix())}
	c.print(record{Type: "client", Quorum: *quorum, Election: election.String()})
	for _, address := range flag.Args() {
		go c.write(&member{address: address})
		go c.read(&member{address: address, local: *local})
		time.Sleep(period / time.Duration(flag.NArg()))
	}
	select {}
}

type client struct {
	history
	// name differs after a restart, so that no value is written twice.
	name string

	mu     sync.Mutex
	writes int
	// journal holds the keys that were written once, with success. Reading them back shows a loss.
	journal []string
}

func register() string { return "register/" + strconv.Itoa(rand.IntN(registers)) }

func (c *client) write(m *member) {
	for {
		c.mu.Lock()
		c.writes++
		value := c.name + "-" + strconv.Itoa(c.writes)
		c.mu.Unlock()
		key, once := register(), rand.IntN(2) == 0
		if once {
			key = "journal/" + value
		}
		if !c.do(record{Type: "write", Key: key, Value: &value}, func() (record, error) { return m.put(key, value) }) {
			time.Sleep(retry)
			continue
		}
		if once {
			c.mu.Lock()
			c.journal = append(c.journal, key)
			c.mu.Unlock()
		}
		time.Sleep(period)
	}
}

func (c *client) read(m *member) {
	for {
		time.Sleep(period)
		key := register()
		c.mu.Lock()
		if len(c.journal) > 0 && rand.IntN(2) == 0 {
			key = c.journal[rand.IntN(len(c.journal))]
		}
		c.mu.Unlock()
		c.do(record{Type: "read", Key: key}, func() (record, error) { return m.get(key) })
	}
}
