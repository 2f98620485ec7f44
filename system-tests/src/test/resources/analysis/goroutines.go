// Goroutines that take turns, on stacks that the runtime has to grow and move.
package main

//go:noinline
func probe(depth int) {}

//go:noinline
func descend(left, depth int, turn chan int) int {
	var padding [64]int
	if left == 0 {
		<-turn
		probe(depth)
		return 0
	}
	padding[left%64] = left
	return descend(left-1, depth, turn) + padding[depth%64]
}

func main() {
	turn, done := make(chan int), make(chan int)
	for i := 1; i <= 3; i++ {
		depth := 40 * i
		go func() { done <- descend(depth, depth, turn) }()
	}
	for i := 0; i < 3; i++ {
		turn <- i
		<-done
	}
}
