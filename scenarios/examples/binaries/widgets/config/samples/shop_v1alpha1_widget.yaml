apiVersion: shop.example.com/v1alpha1
kind: Widget
metadata:
  name: widget-sample
spec:
  count: 1
