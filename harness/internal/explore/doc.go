// Package explore looks for failures that nobody wrote a scenario for.
//
// A [Plan] is a numbered list of scenarios. [Fuzz] generates them at random, and [Sweep] derives one for each point at which
// a fault could happen. A [Campaign] hands them to workers, groups the failures by cause, shrinks the first failure of each
// group, and saves it. Workers get the text of an ordinary scenario file, so a saved file is exactly what was run.
package explore
