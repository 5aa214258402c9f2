// SPDX-License-Identifier: GPL-2.0

// Grows, moves and walks the stacks of many goroutines, under a rain of signals. It prints the
// same whatever their order. Given an argument, it waits for a line while all of them spin.
package main

import (
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

const (
	goroutines = 20
	depth      = 300
	rounds     = 2
)

var resumed int32

//go:noinline
func leaf(a, b int) int { return a*1000003 ^ b>>3 + 77777 }

// Its first instruction faults.
//
//go:noinline
func load(p *int) int { return *p*1000003 + 1 }

//go:noinline
func survive(p *int) (result int) {
	defer func() {
		if recover() != nil {
			result = -1
		}
	}()
	return load(p)
}

//go:noinline
func wide(n int) int {
	var words [1000]int
	for i := range words {
		words[i] = n + i
	}
	return words[n%len(words)] + survive(nil)
}

// Each level holds a pointer into its caller's frame, which moves when the stack grows.
//
//go:noinline
func descend(n int, above *int) int {
	own := leaf(n, *above) % 1000
	if n > 0 {
		return descend(n-1, &own) + own
	}
	runtime.GC()
	return runtime.Callers(0, make([]uintptr, 2*depth)) + wide(own)
}

//go:noinline
func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2)
}

func work(seed int, sum *int64, done *sync.WaitGroup) {
	for atomic.LoadInt32(&resumed) == 0 {
		fibonacci(12)
	}
	for i := 0; i < rounds; i++ {
		atomic.AddInt64(sum, int64(descend(depth, &seed)))
		syscall.Kill(os.Getpid(), syscall.SIGUSR1)
	}
	done.Done()
}

func main() {
	var done sync.WaitGroup
	var sum int64

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	if len(os.Args) == 1 {
		resumed = 1
	}
	done.Add(goroutines)
	for i := 0; i < goroutines; i++ {
		go work(i, &sum, &done)
	}
	if len(os.Args) > 1 {
		println(os.Args[1])
		os.Stdin.Read(make([]byte, 1))
		atomic.StoreInt32(&resumed, 1)
	}
	done.Wait()
	println("sum", sum, (<-signals).String(), fibonacci(15))
}
