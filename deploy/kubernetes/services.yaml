# The Services are headless, so that DNS lists every pod and the gateway balances each call.
apiVersion: apps/v1
kind: Deployment
metadata: {name: context}
spec:
  replicas: 2
  selector:
    matchLabels: {app: context}
  template:
    metadata:
      labels: {app: context}
    spec:
      containers:
        - name: vera
          args: [context]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: service}
            - secretRef: {name: redis-url}
          readinessProbe:
            grpc: {port: 8080}
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata: {name: context}
spec:
  clusterIP: None
  selector: {app: context}
  ports: [{name: main, port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: composer}
spec:
  selector:
    matchLabels: {app: composer}
  template:
    metadata:
      labels: {app: composer}
    spec:
      containers:
        - name: vera
          args: [composer]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: service}
            - secretRef: {name: llm, optional: true}
          readinessProbe:
            grpc: {port: 8080}
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata: {name: composer}
spec:
  clusterIP: None
  selector: {app: composer}
  ports: [{name: main, port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: guardrail}
spec:
  replicas: 2
  selector:
    matchLabels: {app: guardrail}
  template:
    metadata:
      labels: {app: guardrail}
    spec:
      containers:
        - name: vera
          args: [guardrail]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: service}
            - secretRef: {name: llm, optional: true}
          readinessProbe:
            grpc: {port: 8080}
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata: {name: guardrail}
spec:
  clusterIP: None
  selector: {app: guardrail}
  ports: [{name: main, port: 8080}]
