package main

// mistakes are harmless in a plain run of life.yaml.
type mistakes struct {
	// regeneratesPassword writes a new password whenever the cache shows no Secret.
	regeneratesPassword bool
	// countsFromCache judges the quorum by cached pods, which may have failed since.
	countsFromCache bool
	// remembersOwner keeps a Database's UID by name, so a new one's objects get a dead owner.
	remembersOwner bool
	// cleansUpOnce fails if the binding is gone, so a clean-up cannot be repeated.
	cleansUpOnce bool
	// bindsOnce creates the binding until the status says that it did, and fails if it exists.
	bindsOnce bool
	// hashesStartTime puts the process's start in the pod template, so its restart restarts every pod.
	hashesStartTime bool
	// swallowsError drops a failure to write the StatefulSet, so nothing tries again.
	swallowsError bool
	// trustsCachedSpec scales to a cached Database, which after a restart may be an old one.
	trustsCachedSpec bool
	// releasesFirst removes the finalizer before the clean-up, which then gets only one try.
	releasesFirst bool
	// checksFirstContainer takes a ready pod's first container for the database. With an exporter, none is ever current.
	checksFirstContainer bool
}

// variants are the operators with one mistake each, by name.
var variants = map[string]mistakes{
	"regenerates-password":   {regeneratesPassword: true},
	"counts-from-cache":      {countsFromCache: true},
	"remembers-owner":        {remembersOwner: true},
	"cleans-up-once":         {cleansUpOnce: true},
	"binds-once":             {bindsOnce: true},
	"hashes-start-time":      {hashesStartTime: true},
	"swallows-error":         {swallowsError: true},
	"trusts-cached-spec":     {trustsCachedSpec: true},
	"releases-first":         {releasesFirst: true},
	"checks-first-container": {checksFirstContainer: true},
}
