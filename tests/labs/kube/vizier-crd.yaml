# A stand-in for Pixie's CRD, with the same fields and the same checks. A test compares the two where Pixie's is at hand.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: viziers.px.dev}
spec:
  group: px.dev
  scope: Namespaced
  names: {kind: Vizier, listKind: VizierList, singular: vizier, plural: viziers}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          apiVersion: &text {type: string}
          kind: *text
          metadata: {type: object}
          spec:
            type: object
            properties:
              version: *text
              deployKey: *text
              customDeployKeySecret: *text
              cloudAddr: *text
              devCloudNamespace: *text
              clusterName: *text
              registry: *text
              pemMemoryLimit: *text
              pemMemoryRequest: *text
              disableAutoUpdate: &switch {type: boolean}
              useEtcdOperator: *switch
              autopilot: *switch
              dataAccess: {type: string, enum: [Full, Restricted]}
              clockConverter: {type: string, enum: [default, grpc]}
              patches: &texts {type: object, additionalProperties: *text}
              dataCollectorParams:
                type: object
                properties:
                  datastreamBufferSize: &int32 {type: integer, format: int32}
                  datastreamBufferSpikeSize: *int32
                  customPEMFlags: *texts
              leadershipElectionParams:
                type: object
                properties:
                  electionPeriodMs: &int64 {type: integer, format: int64}
              pod:
                type: object
                properties:
                  labels: *texts
                  annotations: *texts
                  nodeSelector: *texts
                  securityContext:
                    type: object
                    properties: {enabled: *switch, runAsUser: *int64, runAsGroup: *int64, fsGroup: *int64}
                  tolerations:
                    type: array
                    items:
                      type: object
                      properties: {key: *text, operator: *text, value: *text, effect: *text, tolerationSeconds: *int64}
                  resources:
                    type: object
                    properties:
                      limits: &quantities
                        type: object
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                          anyOf: [{type: integer}, *text]
                          pattern: '^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?(\d+\.?\d*|\.\d+))?$'
                      requests: *quantities
                      claims:
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [name]
                        items: {type: object, required: [name], properties: {name: *text}}
          status:
            type: object
            properties:
              version: *text
              operatorVersion: *text
              vizierPhase: *text
              vizierReason: *text
              message: *text
              reconciliationPhase: *text
              lastReconciliationPhaseTime: {type: string, format: date-time}
              sentryDSN: *text
              checksum: {type: string, format: byte}
