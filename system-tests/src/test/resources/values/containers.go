// Each comment after a call of stop has an expression, and its value there. 0x# stands for any address.
package main

import "runtime"

type point struct{ x, y int }
type names []string
type failure struct{ code int }

func (f *failure) Error() string { return "failed" }

var limit = 9

//go:noinline
func stop() {}

func main() {
	text := "hello"
	list := names{"a", "b"}
	ages := map[string]int{"ann": 31}
	squares := map[int]int{}
	for i := 0; i < 105; i++ { // The last one starts it growing.
		squares[i] = i * i
	}
	var absent map[int]bool
	var anything interface{} = point{1, 2}
	var err error = &failure{7}
	var none error
	limit++
	stop()
	// text => "hello"
	// list => {"a", "b"}
	// len(list) => 2
	// ages => {["ann"] = 31}
	// squares[3] + squares[50] + squares[104] => 13325
	// len(squares) => 105
	// absent => {}
	// anything => (main.point) {x = 1, y = 2}
	// anything.y => 2
	// err => (*main.failure) 0x#
	// err.code => 7
	// none => nil
	// limit => 10
	// main.limit => 10
	runtime.KeepAlive([]interface{}{text, list, ages, squares, absent, anything, err, none})
}
