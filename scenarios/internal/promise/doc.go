// Package promise holds the invariants about core, Quorate's own operator. Invariants lists them.
//
// They share only stored formats with core, and never its decision code: a check that calls the code it
// judges cannot fail. Where they can, they judge by what happened to pods, cordons and machines, and not
// by what core wrote down.
//
// docs/operator.md defines installer, interrupt, revision, hold, slot, release, member and permit. The code also uses these terms:
//
//   - A claim is the controller taking a slot for a node, which starts a hold.
//   - A node's work is the annotation that says how far the hold has got. Its record is the annotation that says what it has installed.
//   - An order is the entry in the work for a pod that core has decided to run on the node.
//   - A pod is serving if it is ready and is not terminating.
//   - A spare is a new node that a start-up taint keeps empty.
//   - An objection is a clause that says why a write was wrong. It follows "though" in the message, and "" means that there is none.
package promise
