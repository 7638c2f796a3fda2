# A composer's CPU stays flat while it waits for a model, so it scales on the calls that it holds.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: composer}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: composer}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Pods
      pods:
        metric: {name: rpc_server_calls_in_flight}
        target: {type: AverageValue, averageValue: "8"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gateway}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: gateway}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: context}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: context}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: composer}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: composer}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: guardrail}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: guardrail}
