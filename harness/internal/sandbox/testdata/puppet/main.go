// Puppet does what its arguments say, such as "get http://db/", and prints a line about each.
package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
)

func main() {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	for _, order := range os.Args[1:] {
		verb, rest, _ := strings.Cut(order, " ")
		if verb == "wait" {
			<-terminated
			continue
		}
		result, err := do(verb, rest)
		if err != nil {
			result = "failed: " + err.Error()
		}
		fmt.Printf("%s: %s\n", verb, strings.Join(strings.Fields(result), " "))
	}
}

func do(verb, arg string) (string, error) {
	switch verb {
	case "hostname":
		return os.Hostname()
	case "read":
		content, err := os.ReadFile(arg)
		return string(content), err
	case "write":
		return "ok", os.WriteFile(arg, []byte("written"), 0o600)
	case "exit":
		status, _ := strconv.Atoi(arg)
		os.Exit(status)
	case "listen", "webhook":
		return "ok", listen(arg, verb == "webhook")
	case "follow":
		return "ended", follow(arg)
	}
	response, err := call(strings.ToUpper(verb), arg)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body)), err
}

// call takes a URL, which a body may follow. It sends the token in /token/token, if there is one.
func call(method, arg string) (*http.Response, error) {
	url, body, _ := strings.Cut(arg, " ")
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if token, err := os.ReadFile("/token/token"); err == nil {
		request.Header.Set("Authorization", "Bearer "+string(token))
	}
	request.Header.Set("Content-Type", "application/json")
	return http.DefaultClient.Do(request)
}

func follow(url string) error {
	response, err := call(http.MethodGet, url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}

// listen answers every request with the host's name.
func listen(address string, secure bool) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	if secure {
		pair, err := tls.LoadX509KeyPair("/tls/tls.crt", "/tls/tls.key")
		if err != nil {
			return err
		}
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}})
	}
	name, err := os.Hostname()
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if secure {
			w.WriteHeader(http.StatusTeapot)
		}
		fmt.Fprint(w, "I am ", name)
	}))
	return err
}
