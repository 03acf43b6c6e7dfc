apiVersion: shop.example.com/v1
kind: Widget
metadata:
  name: widget-sample
spec:
  # The webhook fills in the size.
