package reports_test

import (
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

// viewNow is all of a report's view that a link must restore.
const viewNow = `[$('#range').innerText, $('#filter').value, $('#show').value, $('#events [aria-current]').hash, $('#lanes > div').style.height].join(' | ')`

// drawnText lists what the timeline writes as it is drawn again.
const drawnText = `(() => {
	const pen = CanvasRenderingContext2D.prototype, {fillText} = pen, drawn = [];
	pen.fillText = (text, x) => x >= 0 && drawn.push({text, x});
	dispatchEvent(new Event('resize'));
	pen.fillText = fillText;
	return drawn;
})()`

type drawn struct {
	Text string
	X    float64
}

var _ = Describe("Getting around", Ordered, ContinueOnFailure, Label("browser"), func() {
	b := inBrowser()
	address := func() (string, error) { return b.eval("location.hash.slice(1)") }

	DescribeTable("a link restores the event, the zoom and the filter, and lands on the timeline", func(width int) {
		Expect(b.resize(width, 720)).To(Succeed())
		path := b.show(busyTrace(400, "plain"), "")
		Expect(b.eval("($('#show').value = 'Everything', $('#show').dispatchEvent(new Event('change')))")).To(Equal("true"))
		Expect(b.press("kk++/plain-1")).To(Succeed())
		Eventually(address).WithTimeout(patience).Should(MatchRegexp(`^e\d+&t=.*&show=Everything&q=plain-1$`))
		link, view := must(address()), must(b.eval(viewNow))

		Expect(b.open(path, strings.Split(link, "&")[0])).To(Succeed())
		Expect(b.eval(viewNow)).NotTo(Equal(view))
		Expect(b.open(path, link)).To(Succeed())
		Expect(b.eval(viewNow)).To(Equal(view))
		Expect(b.box("#lanes").Top).To(BeNumerically(">=", 0))
		Expect(b.box("#events [aria-current]").Bottom).To(BeNumerically("<=", 720))

		By("following a link within the page, and going back")
		Expect(b.click("#violations a")).To(Succeed())
		Expect(address()).To(MatchRegexp(`^v0&.*q=plain-1$`))
		Expect(b.eval("new Promise(done => { addEventListener('hashchange', done); history.back(); }).then(() => " + viewNow + ")")).To(Equal(view))
	}, Entry(nil, 360), Entry(nil, 1280))

	It("opens as usual on a link that makes no sense", func() {
		path := b.show(busyTrace(100, "plain"), "")
		view := must(b.eval(viewNow))
		Expect(b.open(path, "e99999&t=5,x&show=nothing&%")).To(Succeed())
		Expect(b.eval(viewNow)).To(Equal(view))
	})

	It("drops the filter with its text on Escape", func() {
		b.show(busyTrace(400, "plain"), "")
		view := must(b.eval(viewNow))
		Expect(b.press("/plain-17")).To(Succeed())
		Expect(b.eval(viewNow)).NotTo(Equal(view))
		Expect(b.pressNamed("Escape")).To(Succeed())
		Expect(b.eval(viewNow)).To(Equal(view))
	})

	It("takes the list of events as one stop for Tab, and steps through it with the arrows", func() {
		b.show(busyTrace(400, "plain"), "e0")
		Expect(b.click("#events [aria-current]")).To(Succeed())
		Expect(b.pressNamed("ArrowDown")).To(Succeed())
		Expect(address()).To(Equal("e1"))
		Expect(b.pressNamed("Tab")).To(Succeed())
		Expect(b.eval("document.activeElement.id")).To(Equal("detail"))
	})

	It("chooses the violation whose flag is clicked, though another is nearer", func() {
		tr := busyTrace(400, "plain")
		tr.Result.Violations = []trace.Violation{{Invariant: "AVeryLongNameForAnInvariant", AtSeconds: 2}, {Invariant: "Neighbour", AtSeconds: 6}}
		b.show(tr, "e0")
		var flag drawn
		Expect(decode[[]drawn](b, drawnText)).To(ContainElement(HaveField("Text", ContainSubstring("AVeryLong")), &flag))
		canvas := b.box("canvas")
		Expect(b.drag(canvas.Left+flag.X+150, canvas.Left+flag.X+150, canvas.Top+10)).To(Succeed())
		Expect(address()).To(Equal("v0"))
	})

	DescribeTable("keeps what tells long names apart", func(format, telling string) {
		tr := busyTrace(60, "plain")
		for i := range tr.Keys {
			tr.Keys[i].Name = fmt.Sprintf(format, 70+i)
		}
		b.show(tr, "e0&q=nodes")
		for _, width := range []int{360, 1280} {
			Expect(b.resize(width, 720)).To(Succeed())
			for i := range tr.Keys {
				Expect(decode[[]drawn](b, drawnText)).To(ContainElement(HaveField("Text", And(ContainSubstring("…"), ContainSubstring(telling, 70+i)))))
			}
		}
	},
		Entry("at the end", "GKE-WWWWWWWWWW-MMMMMMMMMM-WWWWWWWWWW-MMMM-%d", "-%d"),
		Entry("before a domain", "ip-10-0-113-%d.eu-central-1.compute.internal", "-%d"),
		Entry("at the start", "rack%d-production-memory-optimised-node", "rack%d"),
	)

	It("pans, zooms and picks by touch, on a timeline that has most of a phone's width", func() {
		Expect(b.resize(360, 720)).To(Succeed())
		b.show(busyTrace(400, "plain"), "e20&t=2,4")
		canvas := b.box("canvas")
		Expect(decode[[]drawn](b, drawnText)).To(ContainElement(And(HaveField("Text", "2s"), HaveField("X", BeNumerically("<", canvas.Width/3)))))
		y := canvas.Top + 84
		Expect(b.swipe(y, [2]float64{300, 180})).To(Succeed())
		Expect(b.text("#range")).To(MatchRegexp(`^3\.\d+s to 5\.\d+s`))
		Expect(b.swipe(y, [2]float64{200, 140}, [2]float64{240, 300})).To(Succeed())
		Expect(b.text("#range")).To(MatchRegexp(`^3\.\d+s to 4\.\d+s`))
		By("tapping the fault's bar")
		Expect(b.swipe(y, [2]float64{200, 200})).To(Succeed())
		Expect(address()).To(HavePrefix("e0"))
	})

	It("searches the index, and keeps the search in its address", func() {
		dir := GinkgoT().TempDir()
		publish(dir, passing("etcd-restart", 1), passing("drain", 1), failing("etcd-reboot", 1))
		index := filepath.Join(dir, "index.html")
		Expect(b.open(index, "")).To(Succeed())
		Expect(b.press("/ETCD core")).To(Succeed())
		narrowed := And(ContainSubstring("2 of 3"), ContainSubstring("etcd-restart"), ContainSubstring("etcd-reboot"), Not(ContainSubstring("drain")))
		Expect(b.text("main")).To(narrowed)
		Expect(b.open(index, must(address()))).To(Succeed())
		Expect(b.text("main")).To(narrowed)

		Expect(b.open(index, "q=etcd&show=passed")).To(Succeed())
		Expect(b.text("main")).To(And(ContainSubstring("etcd-restart"), Not(ContainSubstring("etcd-reboot"))))
		Expect(b.press("/zzz")).To(Succeed())
		Expect(b.text("#matches")).To(Equal("Nothing matches."))
		Expect(b.pressNamed("Escape")).To(Succeed())
		Expect(b.text("#passed")).To(ContainSubstring("drain"))
	})
})
