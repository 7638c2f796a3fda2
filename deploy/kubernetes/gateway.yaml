apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  replicas: 2
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      containers:
        - name: vera
          args: [gateway]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: service}
            - secretRef: {name: api}
            - secretRef: {name: whatsapp, optional: true}
          readinessProbe:
            httpGet: {path: /v1/healthz, port: main}
            timeoutSeconds: 3
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app: gateway}
  ports: [{name: main, port: 8080}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: gateway}
spec:
  tls: [{hosts: [vera.example.com], secretName: gateway-tls}]
  rules:
    - host: vera.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: gateway, port: {name: main}}
