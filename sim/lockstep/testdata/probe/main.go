// Command probe does, by its argument, what makes a program hard to repeat or to contain.
package main

import (
	"bufio"
	"context"
	crand "crypto/rand"
	"fmt"
	"io"
	"math/rand"
	randv2 "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// The package's own state is made before main, with a goroutine.
var (
	born  = time.Now()
	ticks int
	token = rand.Int63()
)

func init() {
	go func() {
		for range time.Tick(time.Second) {
			ticks++
		}
	}()
}

func main() {
	map[string]func(){
		"chance": chance, "files": files, "network": network, "signals": signals, "identity": identity, "notify": notify,
		"spin": spin, "block": block, "hoard": hoard,
		"idle":  func() { time.Sleep(time.Hour) },
		"panic": func() { time.Sleep(5 * time.Second); panic("planted") },
	}[os.Args[1]]()
}

// chance has workers share a lock, which each holds across a call to the host.
func chance() {
	conn, err := net.Dial("tcp", "10.0.0.1:7")
	if err != nil {
		panic(err)
	}
	var (
		lock    sync.Mutex
		workers sync.WaitGroup
		pool    = sync.Pool{New: func() any { return make([]byte, 4096) }}
	)
	answers := bufio.NewReader(conn)
	for worker := range 8 {
		workers.Go(func() {
			for range 400 {
				time.Sleep(time.Duration(rand.Intn(3)) * time.Second)
				scratch := pool.Get().([]byte)
				_, _ = crand.Read(scratch[:4])
				lock.Lock()
				fmt.Fprintln(conn, worker, order(), choice(), randv2.IntN(100), scratch[:4], token, ticks, time.Since(born))
				line, _ := answers.ReadString('\n')
				lock.Unlock()
				pool.Put(scratch)
				runtime.Gosched()
				fmt.Print(line)
			}
		})
	}
	workers.Wait()
}

func order() (text string) {
	words := map[string]bool{}
	for i := range 20 {
		words[fmt.Sprint(i)] = true
	}
	for word := range words {
		text += word
	}
	return text
}

func choice() string {
	ready := make(chan struct{})
	close(ready)
	select {
	case <-ready:
		return "left"
	case <-ready:
		return "right"
	}
}

func files() {
	try := func(what string, err error) { fmt.Printf("%s: %v\n", what, err) }
	data, err := os.ReadFile("/etc/given")
	try("read "+string(data), err)
	for _, name := range []string{"/tmp/a", "/../../b", "../../../c", "d", "/sealed/e", "/sealed/open/f", "/dev/null"} {
		try("write", os.WriteFile(name, []byte("x"), 0o600))
	}
	try("link out", os.Symlink("/", "/tmp/out"))
	try("link up", os.Symlink("../..", "/tmp/up"))
	try("link down", os.Symlink("a", "/tmp/down"))
	try("rename", os.Rename("/tmp/a", "/../../g"))
	folder, _ := syscall.Open("/", syscall.O_RDONLY, 0)
	_, err = syscall.Openat(folder, "../h", syscall.O_CREAT|syscall.O_WRONLY, 0o600)
	try("from a folder", err)
	try("enter", os.Chdir("/tmp"))
	dir, err := os.Getwd()
	try("in "+dir, err)
	temp, err := os.MkdirTemp("", "")
	try("make", err)
	try("make", os.MkdirAll(temp+"/x/y", 0o700))
	try("remove", os.RemoveAll(temp))
	_, err = os.Stat("/proc/self")
	try("proc", err)
}

func network() {
	_, err := net.Dial("tcp", "192.0.2.1:80")
	fmt.Println(err)
	_, err = net.Dial("tcp", "nowhere.example:80")
	fmt.Println(err)
	_, err = net.Dial("udp", "192.0.2.1:53")
	fmt.Println(err)
	_, err = syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	fmt.Println(err)
	fmt.Println(exec.Command("/bin/true").Run())
	fmt.Println(net.LookupHost("echo.example"))
	const userTimeout = 18
	conn, _ := (&net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, userTimeout, 1500) })
	}}).Dial("tcp", "echo.example:7")
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	_, err = conn.Read(make([]byte, 1))
	fmt.Println(os.IsTimeout(err), time.Since(born))
	_ = conn.SetReadDeadline(time.Time{})
	_, _ = conn.Write(make([]byte, 1<<20))
	_ = conn.(*net.TCPConn).CloseWrite()
	file, _ := os.Create("/copy")
	fmt.Println(io.Copy(file, conn))
}

func signals() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	<-ctx.Done()
	stop()
	fmt.Println("stopping at", time.Since(born))
	time.Sleep(time.Second)
	os.Exit(7)
}

func identity() {
	host, _ := os.Hostname()
	zone, _ := time.LoadLocation("Asia/Tokyo")
	runtime.GOMAXPROCS(8)
	first := time.Now().UnixNano()
	fmt.Print(time.Now().UnixNano() > first, " ")
	fmt.Println(host, os.Getpid(), runtime.NumCPU(), runtime.GOMAXPROCS(0), os.Getenv("GIVEN"), born.In(zone).Format(time.RFC3339))
}

func notify() {
	fd, _ := syscall.InotifyInit1(syscall.IN_NONBLOCK)
	_, _ = syscall.InotifyAddWatch(fd, "/etc", syscall.IN_CREATE)
	_, err := os.NewFile(uintptr(fd), "").Read(make([]byte, 4096))
	fmt.Println("noticed at", time.Since(born), err)
}

func spin() {
	for ticks == 0 {
		runtime.KeepAlive(time.Now())
	}
}

func block() {
	var ends [2]int
	_ = syscall.Pipe(ends[:])
	_, _ = syscall.Read(ends[0], make([]byte, 1))
}

var hoarded []byte

func hoard() {
	for {
		hoarded = make([]byte, 1<<28)
	}
}
