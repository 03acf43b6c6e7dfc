// Package harness tests a controller-runtime operator, unmodified, on a
// deterministic simulated cluster with faults injected.
//
// Describe the operator once:
//
//	var op = harness.Operator{
//		Name:        "widgets",
//		AddToScheme: v1.AddToScheme,
//		CRDs:        []string{"../../config/crd/bases"},
//		Setup: func(ctx context.Context, mgr ctrl.Manager) error {
//			return (&WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
//		},
//	}
//
// [Run] runs scenario files. [Sweep] injects a fault at every point of a scenario and compares the final states. [Fuzz]
// injects faults at random. Each failure comes with an HTML report and a command that repeats it. [Main] offers the same as
// a command line.
//
// Tests read these environment variables:
//
//	QUORATE_OUT      folder for reports and reproducers; "out" beside the test
//	QUORATE_SEED     first seed, in place of the scenario's
//	QUORATE_SEEDS    how many seeds Run gives each scenario; 1
//	QUORATE_BACKEND  what Run runs on: sim, envtest or kind; sim
package harness
