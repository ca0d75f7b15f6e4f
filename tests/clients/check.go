package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

// register is one key. Its state is its value, or nil until the first call of an epoch has shown that.
var register = porcupine.Model{
	Init: func() any { return nil },
	Step: func(state, input, _ any) (bool, any) {
		made := input.(call)
		return made.Writes || state == nil || state == made.Value, made.Value
	},
}

// check fails unless each key's history is linearizable within each epoch. What a recovery may lose between two
// epochs is for the other checks of a storm to judge.
func check(arguments []string) error {
	text, err := os.ReadFile(arguments[0])
	if err != nil {
		return err
	}
	var history []call
	if err := json.Unmarshal(text, &history); err != nil {
		return err
	}
	type part struct {
		key     string
		cluster uint64
	}
	parts := map[part][]porcupine.Operation{}
	readIn := map[string]map[uint64]bool{}
	for _, made := range history {
		if !made.Answered {
			continue
		}
		of := part{made.Key, made.Cluster}
		parts[of] = append(parts[of], porcupine.Operation{Input: made, Call: made.Began, Return: made.Ended})
		if readIn[made.Value] == nil {
			readIn[made.Value] = map[uint64]bool{}
		}
		readIn[made.Value][made.Cluster] = true
	}
	if len(parts) == 0 {
		return errors.New("no call was answered, so nothing is proved")
	}
	// Each value is written once, so a write with no answer matters only where a read has seen it.
	for _, made := range history {
		for cluster := range readIn[made.Value] {
			if of := (part{made.Key, cluster}); !made.Answered {
				parts[of] = append(parts[of], porcupine.Operation{Input: made, Call: made.Began, Return: math.MaxInt64})
			}
		}
	}
	for of, operations := range parts {
		if result := porcupine.CheckOperationsTimeout(register, operations, time.Minute); result != porcupine.Ok {
			return fmt.Errorf("the history of %s in the cluster %x is not linearizable: %s", of.key, of.cluster, result)
		}
	}
	fmt.Println(len(history), "calls are linearizable")
	return nil
}
