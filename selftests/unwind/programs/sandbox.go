// SPDX-License-Identifier: GPL-2.0
// Makes one system call, which the build chooses. The file has no filter, and no telling word.
package main

import (
	"os"
	"syscall"
)

func main() {
	// The compiler drops all but one branch.
	switch kind {
	case "harmless":
		syscall.RawSyscall(syscall.SYS_GETPPID, 0, 0, 0)
	case "constant":
		syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_GET_DUMPABLE, 0, 0)
	case "variable":
		syscall.RawSyscall(syscall.SYS_GETPPID+uintptr(len(os.Args)-1), 0, 0, 0)
	}
}
