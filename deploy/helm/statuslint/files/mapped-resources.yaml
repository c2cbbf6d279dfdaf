# The kinds of src/mapping/shipped.yaml.
- {group: argoproj.io, version: v1alpha1, resources: [rollouts]}
- {group: jobset.x-k8s.io, version: v1alpha2, resources: [jobsets]}
- {group: apps.kruise.io, version: v1alpha1, resources: [clonesets]}
- {group: serving.knative.dev, version: v1, resources: [services]}
- {group: kubeflow.org, version: v1, resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]}
- {group: kubeflow.org, version: v2beta1, resources: [mpijobs]}
- {group: trainer.kubeflow.org, version: v1alpha1, resources: [trainjobs]}
- {group: ray.io, version: v1, resources: [rayclusters]}
