PROMTOOL := $(TOOLS)/prometheus/bin/promtool

.PHONY: test-alerts
test: test-alerts

# promtool reads plain rule files, which is what the PrometheusRule has under spec.
test-alerts: $(PROMTOOL) ## Test the alerting rules with promtool
	mkdir -p '$(TOOLS)/alerts'
	sed '1,/^spec:/d' core/deploy/monitoring/alerts.yaml >'$(TOOLS)/alerts/rules.yaml'
	cp core/deploy/monitoring/alerts_test.yaml '$(TOOLS)/alerts'
	$(PROMTOOL) check rules '$(TOOLS)/alerts/rules.yaml'
	$(PROMTOOL) test rules '$(TOOLS)/alerts/alerts_test.yaml'

# Debian's package is unpacked, since installing it would start a server. From Debian 13 on,
# promtool has a package of its own. conda-forge's Prometheus lacks it.
$(PROMTOOL):
	mkdir -p '$(@D)'
	if command -v promtool >/dev/null; then \
		ln -sf "$$(command -v promtool)" '$@'; \
	elif ! command -v apt-get >/dev/null; then \
		echo 'The tests of the alerts need promtool, which comes with Prometheus: put it on PATH.' >&2; exit 1; \
	else \
		cd '$(TOOLS)/prometheus' && rm -f prom*.deb && \
		{ apt-cache show prometheus >/dev/null 2>&1 || $(SUDO) apt-get update; } && \
		{ apt-get download promtool 2>/dev/null || apt-get download prometheus; } && \
		dpkg-deb --fsys-tarfile prom*.deb | tar -x --strip-components 2 ./usr/bin/promtool && rm prom*.deb; \
	fi
