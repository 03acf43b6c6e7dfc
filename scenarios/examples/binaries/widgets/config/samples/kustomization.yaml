resources:
  - shop_v1_widget.yaml
  - shop_v1alpha1_widget.yaml
