package reports_test

import (
	"cmp"
	"fmt"
)

// click uses the mouse, so it misses an element that is covered or hidden.
func (b *browser) click(selector string) error {
	x, y, err := b.locate(selector)
	if err != nil {
		return err
	}
	return b.drag(x, x, y)
}

func (b *browser) locate(selector string) (x, y float64, err error) {
	where, err := b.eval(fmt.Sprintf(`(e => {
		e.scrollIntoView({block: 'center'});
		const r = e.getClientRects()[0];
		return (r.x + r.width / 2) + ' ' + (r.y + r.height / 2);
	})(document.querySelector(%q))`, selector))
	if err == nil {
		_, err = fmt.Sscan(where, &x, &y)
	}
	return x, y, err
}

type box struct{ Left, Top, Right, Bottom, Width float64 }

func (b *browser) box(selector string) box {
	return decode[box](b, fmt.Sprintf("document.querySelector(%q).getBoundingClientRect()", selector))
}

func (b *browser) mouse(kind string, x, y float64) error {
	return b.call("Input.dispatchMouseEvent", object{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
}

func (b *browser) drag(from, to, y float64) error {
	return cmp.Or(b.mouse("mousePressed", from, y), b.mouse("mouseMoved", to, y), b.mouse("mouseReleased", to, y), b.settle())
}

// swipe moves each finger sideways, from its first position to its second.
func (b *browser) swipe(y float64, fingers ...[2]float64) error {
	touch := func(kind string, share float64, fingers [][2]float64) error {
		points := []object{}
		for id, f := range fingers {
			points = append(points, object{"id": id, "x": f[0] + (f[1]-f[0])*share, "y": y})
		}
		return b.call("Input.dispatchTouchEvent", object{"type": kind, "touchPoints": points}, nil)
	}
	return cmp.Or(touch("touchStart", 0, fingers), touch("touchMove", 0.5, fingers), touch("touchMove", 1, fingers), touch("touchEnd", 1, nil), b.settle())
}

func (b *browser) press(keys string) error {
	var err error
	for _, key := range keys {
		err = cmp.Or(err, b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": string(key), "text": string(key)}, nil))
	}
	return cmp.Or(err, b.settle())
}

// pressNamed presses a key that types nothing. The browser acts on it only if it has its code.
func (b *browser) pressNamed(key string) error {
	code := map[string]int{"Tab": 9, "Escape": 27, "ArrowDown": 40}[key]
	return cmp.Or(b.call("Input.dispatchKeyEvent", object{"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code}, nil), b.settle())
}
