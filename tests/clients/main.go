// Command clients uses Quorate through the Go libraries that its users have. The end-to-end tests run it.
package main

import (
	"fmt"
	"os"
)

var commands = map[string]func(arguments []string) error{
	"kstatus": judge,
	"create":  create,
	"load":    load,
	"check":   check,
}

func main() {
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: clients kstatus | create NAMESPACE | load TLS_FOLDER FILE ENDPOINT... | check FILE")
		os.Exit(2)
	}
	if err := commands[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
