apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth
  namespace: berth
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berth
  namespace: berth-sandboxes
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # The stream to the executor. A WebSocket asks for `get`, and newer clusters for `create` as well.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # The output of sessions' services.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Pull secrets, from projects' registry logins. Berth cannot read one.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, get, delete]
  # To say why a pod does not start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # To notice a policy that opens a way out. Berth cannot change one.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berth
  namespace: berth-sandboxes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: berth
subjects:
  - kind: ServiceAccount
    name: berth
    namespace: berth
