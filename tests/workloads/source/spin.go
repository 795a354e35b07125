// Spends a third of a second under main, outer and hot.
package main

import "time"

type Job struct{ sum int }

// The call gives it a frame.
//
//go:noinline
func hot(job *Job) {
	for start := time.Now(); time.Since(start) < time.Second/3; {
		for i := 0; i < 1000000; i++ {
			job.sum += i
		}
	}
}

//go:noinline
func (job *Job) outer() {
	hot(job)
}

func main() {
	new(Job).outer()
}
