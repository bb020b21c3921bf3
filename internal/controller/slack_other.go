//go:build !linux

package controller

// slackenTimers has a setting to make on Linux alone.
func slackenTimers() {}
