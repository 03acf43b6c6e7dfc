version: "2"
run:
  timeout: 40m
  build-tags: [kind, outside]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, ginkgolinter, misspell, nolintlint, revive, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
      # Whether staticcheck knows of a deprecation depends on what it has cached.
      allow-unused: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
    depguard:
      rules:
        core:
          files: ["${base-path}/core/**", "${base-path}/cmd/quorate-operator/**", "${base-path}/cmd/kubectl-quorate/**"]
          deny:
            - {pkg: github.com/quorate-dev/quorate/sim, desc: the operator knows nothing of the simulator}
            - {pkg: github.com/quorate-dev/quorate/harness, desc: the operator knows nothing of the harness}
            - {pkg: github.com/quorate-dev/quorate/scenarios, desc: the operator knows nothing of its tests}
            - {pkg: github.com/quorate-dev/quorate/reports, desc: the operator knows nothing of the harness}
        core-without-tests:
          files: ["${base-path}/core/**", "${base-path}/cmd/quorate-operator/**", "!$test"]
          deny:
            - {pkg: testing, desc: no test code is linked into the operator}
        sim:
          files: ["${base-path}/sim/**"]
          deny:
            - {pkg: github.com/quorate-dev/quorate/core, desc: the simulator knows no operator}
            - {pkg: github.com/quorate-dev/quorate/harness, desc: the simulator knows nothing of scenarios}
            - {pkg: github.com/quorate-dev/quorate/scenarios, desc: the simulator knows nothing of scenarios}
            - {pkg: github.com/quorate-dev/quorate/reports, desc: the simulator knows nothing of reports}
        harness:
          files: ["${base-path}/harness/**", "!$test"]
          deny:
            - {pkg: github.com/quorate-dev/quorate/core, desc: core is tested through the same API as any other operator}
            - {pkg: github.com/quorate-dev/quorate/scenarios, desc: core is tested through the same API as any other operator}
        reports:
          files: ["${base-path}/reports/**", "!$test"]
          list-mode: lax
          allow: [github.com/quorate-dev/quorate/reports]
          deny:
            - {pkg: github.com/quorate-dev/quorate, desc: "the harness imports the reports, which are made from traces alone"}
        child:
          files: ["${base-path}/internal/child/**"]
          deny:
            - {pkg: github.com/quorate-dev/quorate, desc: "both the harness and the mutants use it, with tasks of their own"}
        trace:
          deny:
            - {pkg: github.com/quorate-dev/quorate/harness/trace, desc: "that is the name for users; import reports/trace, which defines the format"}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/quorate-dev/quorate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
