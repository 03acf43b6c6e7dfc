// Echo is a workload that tells how its connections fare. With no argument it serves, and counts its starts on its disk.
// With one it sends a line to that address each second, on one connection for as long as that lasts, and logs what comes back.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"time"
)

func main() {
	log.SetFlags(0)
	switch {
	case os.Getenv("SAY") != "":
		fmt.Println(os.Getenv("SAY"))
		time.Sleep(time.Hour)
	case len(os.Args) == 1:
		log.Fatal(serve())
	}
	for {
		log.Println("ended:", call(os.Args[1]))
		time.Sleep(time.Second)
	}
}

func serve() error {
	starts, _ := os.ReadFile("/data/starts")
	if err := os.WriteFile("/data/starts", append(starts, '|'), 0o600); err != nil {
		return err
	}
	log.Println("start", len(starts)+1)
	listener, err := net.Listen("tcp", ":7")
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go func() { _, _ = io.Copy(io.MultiWriter(conn, heard{}), conn) }()
		}
	}
	return err
}

type heard struct{}

func (heard) Write(b []byte) (int, error) {
	log.Println("heard")
	return len(b), nil
}

func call(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	go func() {
		for err := error(nil); err == nil; time.Sleep(time.Second) {
			_, err = fmt.Fprintln(conn, time.Now().UnixNano())
		}
	}()
	for lines := bufio.NewReader(conn); ; {
		var sent int64
		if _, err := fmt.Fscanln(lines, &sent); err != nil {
			return err
		}
		log.Println("echo", time.Since(time.Unix(0, sent)))
	}
}
