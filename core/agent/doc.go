// Package agent is what the operator's pods do on a node. It reaches the node
// only through a Host, and never sleeps or starts a goroutine, so the simulator
// runs the same code as a real node.
//
// # Pods
//
// Each pod is bound to its node by spec.nodeName, has restartPolicy Never, and
// carries the labels quorate.dev/rollout, quorate.dev/revision and quorate.dev/stage.
// A container runs the agent if and only if it has the variable [OrderEnv]:
//
//	stage      container         image        does
//	install    copy (init)       operator's   ActionCopy: puts the agent at CopyPath
//	           guard (sidecar)   operator's   ActionGuard, if the installer can restart a member
//	           admit (init)      installer's  ActionAdmit, run from CopyPath
//	           install           installer's  the user's program
//	interrupt  interrupt         operator's   ActionInterrupt
//	verify     verify            user's       the user's program
//	skip-if    skip-if           user's       the user's program
//
// Admission runs in the installer's image so that a slow pull comes before the
// permit is given, and not between the check and the installer.
//
// All but copy are privileged, share the node's PID and network namespaces, and
// have the node's root at [HostRoot]. Admit and the user's programs have the
// rollout's ConfigMap at [ConfigDir]. Guard, admit and interrupt find the pod's
// [Permit] in [PermitDir].
//
// # Running it
//
// Pass the result of [ParseOrder] to [New], call [Agent.Step] until it is done,
// and exit with the [ExitCode] of its error. Package nodehost does so on a real node.
package agent
