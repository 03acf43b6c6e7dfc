//go:build outside

package scenarios_test

// This file runs the sh blocks of each docs/tutorial-*.md, in order and in one shell.
//
// A comment on the line before a block says how to run it:
//
//	<!-- test: exit 1 -->   the block must fail with that status
//	<!-- test: cluster -->  the block needs KUBECONFIG to point at a cluster
//
// A block with no language shows the output of the sh block before it. Its first
// line must be in the real output. Spacing may differ, and "..." stands for any text.

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func TestTutorials(t *testing.T) {
	dist := os.Getenv("QUORATE_DIST")
	NewWithT(t).Expect(dist).To(BeADirectory(), "QUORATE_DIST must name a folder that make dist wrote; make test-tutorials sets it")
	pages, _ := filepath.Glob("../docs/tutorial-*.md")
	NewWithT(t).Expect(pages).NotTo(BeEmpty())

	for _, source := range []struct {
		name    string
		install func(*testing.T) (bin string)
	}{
		{"archive", func(t *testing.T) string { return unpackArchive(t, dist) }},
		{"go-install", goInstall},
	} {
		t.Run(source.name, func(t *testing.T) {
			bin := source.install(t)
			for path, text := range readAll(t, pages) {
				t.Run(filepath.Base(path), func(t *testing.T) { runTutorial(t, shellBlocks(t, text), bin) })
			}
		})
	}
}

// outputOf runs a command, with more variables in its environment, and returns its trimmed output.
func outputOf(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s:\n%s", cmd, &stderr)
	return strings.TrimSpace(string(out))
}

func unpackArchive(t *testing.T, dist string) (bin string) {
	archives, _ := filepath.Glob(filepath.Join(dist, fmt.Sprintf("quorate_*_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)))
	NewWithT(t).Expect(archives).To(HaveLen(1))
	bin = t.TempDir()
	outputOf(t, nil, "tar", "-xzf", archives[0], "-C", bin, "--strip-components", "1")
	return bin
}

// goInstall installs the commands of the current commit, as docs/install.md shows for a git URL.
func goInstall(t *testing.T) (bin string) {
	const module = "github.com/quorate-dev/quorate"
	bin, repository := t.TempDir(), t.TempDir()
	outputOf(t, nil, "git", "init", "--bare", "--initial-branch", "main", repository)
	outputOf(t, nil, "git", "-C", repository, "fetch", "--update-shallow", outputOf(t, nil, "git", "rev-parse", "--show-toplevel"), "HEAD:refs/heads/main")
	commit := outputOf(t, nil, "git", "rev-parse", "HEAD")
	goEnv := func(name string) string { return outputOf(t, nil, "go", "env", name) }
	outputOf(t, []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_ALLOW_PROTOCOL=file", "GOPRIVATE=github.com/quorate-dev", "GOBIN=" + bin,
		// A temporary module cache keeps this commit out of the user's cache, which still supplies the dependencies.
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=" + goEnv("GOFLAGS") + " -modcacherw",
		"GOPROXY=file://" + goEnv("GOMODCACHE") + "/cache/download," + goEnv("GOPROXY"),
	}, "go", "install", module+"/cmd/quorate@"+commit, module+"/cmd/kubectl-quorate@"+commit)
	return bin
}

// shellBlock is an sh block of a tutorial, with what the page says about it.
type shellBlock struct {
	commands     string
	needsCluster bool
	exitStatus   int
	// prints has the first line of each block of output.
	prints []string
}

func shellBlocks(t *testing.T, page string) (blocks []shellBlock) {
	g := NewWithT(t)
	for _, match := range regexp.MustCompile("(?ms)^(?:<!-- test: ([^\n]*) -->\n)?```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		mark, language, text := match[1], match[2], match[3]
		switch language {
		case "sh":
			block := shellBlock{commands: text, needsCluster: mark == "cluster"}
			if mark != "" && !block.needsCluster {
				g.Expect(fmt.Sscanf(mark, "exit %d", &block.exitStatus)).To(Equal(1), "unknown mark %q", mark)
			}
			blocks = append(blocks, block)
		case "":
			g.Expect(blocks).NotTo(BeEmpty(), "there is output before the first command")
			first, _, _ := strings.Cut(text, "\n")
			last := &blocks[len(blocks)-1]
			last.prints = append(last.prints, first)
		}
	}
	g.Expect(blocks).NotTo(BeEmpty())
	return blocks
}

// scriptFor sends each block's output to a numbered file in the folder logs.
func scriptFor(blocks []shellBlock, logs string) string {
	var script strings.Builder
	for i, block := range blocks {
		commands := block.commands
		if block.exitStatus != 0 {
			commands = fmt.Sprintf("set +e\n(set -e\n%s)\nstatus=$?\nset -e\necho \"exit status $status, and %d is wanted\"\ntest $status = %[2]d\n", commands, block.exitStatus)
		}
		fmt.Fprintf(&script, "{\n%s} >%s 2>&1\n", commands, shellescape.Quote(filepath.Join(logs, strconv.Itoa(i))))
	}
	return script.String()
}

func runTutorial(t *testing.T, blocks []shellBlock, bin string) {
	g, logs, home := NewWithT(t), t.TempDir(), t.TempDir()
	servers := serversFolder(t)
	// KUBECONFIG is always set, so that no command can reach the user's own cluster.
	kubeconfig := filepath.Join(home, "kubeconfig")
	if slices.ContainsFunc(blocks, func(b shellBlock) bool { return b.needsCluster }) {
		startTutorialCluster(t, servers, kubeconfig)
	}

	script := filepath.Join(home, "tutorial.sh")
	g.Expect(os.WriteFile(script, []byte(scriptFor(blocks, logs)), 0o600)).To(Succeed())
	bash := exec.CommandContext(t.Context(), "bash", "-e", script)
	bash.Dir, bash.Stderr = t.TempDir(), os.Stderr
	bash.Env = append(os.Environ(), "PATH="+bin+":"+servers+":"+os.Getenv("PATH"), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+home, "NO_COLOR=1")
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	g.Expect(bash.Start()).To(Succeed())
	failure := bash.Wait()
	// A block that failed may have left a command running in the background.
	_ = syscall.Kill(-bash.Process.Pid, syscall.SIGKILL)

	started, err := os.ReadDir(logs)
	g.Expect(err).NotTo(HaveOccurred())
	for i, block := range blocks[:len(started)] {
		output, err := os.ReadFile(filepath.Join(logs, strconv.Itoa(i)))
		g.Expect(err).NotTo(HaveOccurred())
		if failure != nil && i == len(started)-1 {
			t.Fatalf("this block failed:\n%s\nIt printed:\n%s", block.commands, output)
		}
		for _, line := range block.prints {
			if !linePattern(line).Match(output) {
				t.Errorf("this block did not print %q:\n%s\nIt printed:\n%s", line, block.commands, output)
			}
		}
	}
	g.Expect(failure).NotTo(HaveOccurred())
	g.Expect(started).To(HaveLen(len(blocks)), "the shell exited before the last block")
}

func linePattern(line string) *regexp.Regexp {
	words := strings.Fields(regexp.QuoteMeta(line))
	return regexp.MustCompile(`(?m)(^|\s)` + strings.ReplaceAll(strings.Join(words, " +"), `\.\.\.`, ".*"))
}

// serversFolder finds etcd, kube-apiserver and kubectl, which make envtest-tools installs.
func serversFolder(t *testing.T) string {
	local, err := filepath.Abs("../.tools/envtest/bin")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, dir := range append([]string{local, os.Getenv("KUBEBUILDER_ASSETS")}, filepath.SplitList(os.Getenv("PATH"))...) {
		if _, err := os.Stat(filepath.Join(dir, "kube-apiserver")); err == nil {
			return dir
		}
	}
	t.Fatal("found no kube-apiserver; run make envtest-tools")
	return ""
}

// startTutorialCluster starts a real API server with three Ready nodes. There are no kubelets,
// so a tutorial's commands are all carried out, but the operator that they install does not run.
func startTutorialCluster(t *testing.T, servers, kubeconfig string) {
	g := NewWithT(t)
	log.SetLogger(logr.Discard())
	cluster := &envtest.Environment{BinaryAssetsDirectory: servers, UseExistingCluster: new(false)}
	// Without a controller manager, nothing would remove the taint that this plugin gives a new node.
	cluster.ControlPlane.GetAPIServer().Configure().Append("disable-admission-plugins", "TaintNodesByCondition")
	config, err := cluster.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(cluster.Stop()).To(Succeed()) })
	g.Expect(os.WriteFile(kubeconfig, cluster.KubeConfig, 0o600)).To(Succeed())

	api, err := client.New(config, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	for i := range 3 {
		node := &corev1.Node{}
		node.Name = fmt.Sprint("worker-", i)
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		node.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("110")}
		g.Expect(api.Create(t.Context(), node)).To(Succeed())
	}
}
