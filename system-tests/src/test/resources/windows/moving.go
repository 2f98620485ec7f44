// Each call of `serve` outgrows its stack, and lets other goroutines run. The last one panics.
package main

import "time"

//go:noinline
func descend(depth int) int {
	var room [64]int
	if depth > 0 {
		room[depth%64] = descend(depth - 1)
	}
	return room[depth%64] + 1
}

//go:noinline
func finish() {}

//go:noinline
func afterwards() {}

//go:noinline
func serve(request int) {
	descend(50 << request)
	time.Sleep(time.Millisecond)
	finish()
	if request == 2 {
		panic("refused")
	}
}

func attempt(request int) {
	defer func() { recover() }()
	serve(request)
}

func main() {
	done := make(chan bool)
	for request := 0; request < 3; request++ {
		go func() {
			attempt(request)
			afterwards()
			done <- true
		}()
		<-done
	}
}
