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

# Debian's package is unpacked, since installing it would start a server. Later releases have promtool in a package of its own.
$(PROMTOOL):
	mkdir -p '$(@D)'
	if command -v promtool >/dev/null; then \
		ln -sf "$$(command -v promtool)" '$@'; \
	elif command -v micromamba >/dev/null && micromamba create -q -y -p '$(TOOLS)/prometheus/conda' --override-channels -c conda-forge prometheus; then \
		ln -sf ../conda/bin/promtool '$@'; \
	else \
		cd '$(TOOLS)/prometheus' && { apt-get download promtool 2>/dev/null || apt-get download prometheus; } && \
		dpkg-deb --extract prom*.deb debian && rm prom*.deb && ln -sf ../debian/usr/bin/promtool '$@'; \
	fi
