.PHONY: chromium firefox test-reports

test: chromium firefox

# The report tests drive real browsers. sudo is used only when asked for, with SUDO=sudo.
# The arguments are the browser's name, its variable, its Debian package and its other commands.
define find-browser
@for name in "$$$(2)" $(3) $(4); do command -v "$$name" >/dev/null && exit 0; done; \
if command -v apt-get >/dev/null && [ "$$(id -u)" = 0 -o -n '$(SUDO)' ]; then \
	$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(3); \
else \
	echo 'The report tests need $(1): install it, name it in $(2), or on Debian add SUDO=sudo.' >&2; exit 1; \
fi
endef

chromium: ## Find Chromium, or install it with apt
	$(call find-browser,Chromium,CHROMIUM,chromium,chromium-browser google-chrome)

firefox: ## Find Firefox, or install it with apt
	$(call find-browser,Firefox,FIREFOX,firefox-esr,firefox)

test-reports: chromium scenario ## Check the first screen of every report of the library against its trace
	$(GO) test -count 1 -ldflags '-s -w' ./reports -ginkgo.label-filter library -library '$(abspath $(OUT))'
