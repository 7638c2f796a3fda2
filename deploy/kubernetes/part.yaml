# What the four Deployments share.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: vera
          image: vera
          ports: [{name: main, containerPort: 8080}]
          livenessProbe:
            tcpSocket: {port: main}
          lifecycle:
            # Keeps serving while DNS and the ingress learn that it is going.
            preStop:
              sleep: {seconds: 8}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
