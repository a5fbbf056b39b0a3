import type { KubeObject } from '@reeve/api';
import * as z from 'zod';
import { counted, distinct, type Adapter, type Draft } from './adapter.ts';
import { aboutPods, NOTHING, readSelector, type Selection } from './selection.ts';

const texts = z.array(z.string()).default([]);
const labels = z.record(z.string(), z.string()).optional();
const selector = z.object({ matchLabels: labels }).optional();

const authorizationSchema = z.object({
  selector,
  targetRef: z.unknown().optional(),
  targetRefs: z.array(z.unknown()).default([]),
  action: z.string().default('ALLOW'),
  rules: z
    .array(
      z.object({
        from: z
          .array(z.object({ source: z.object({ principals: texts, namespaces: texts }).prefault({}) }))
          .default([]),
        to: z
          .array(z.object({ operation: z.object({ methods: texts, paths: texts, ports: texts }).prefault({}) }))
          .default([]),
      }),
    )
    .default([]),
});
const peerSchema = z.object({
  selector,
  mtls: z.object({ mode: z.string().default('UNSET') }).prefault({}),
  portLevelMtls: z.record(z.string(), z.unknown()).default({}),
});
const sidecarSchema = z.object({
  workloadSelector: z.object({ labels }).optional(),
  egress: z.array(z.object({ hosts: texts })).default([]),
  ingress: z.array(z.object({ port: z.object({ number: z.int() }) })).default([]),
});

/** `home` is absent for a policy that holds in the whole mesh. */
type Reader = (spec: unknown, homeOf: (isMeshWide: boolean) => string | undefined) => Omit<Draft, 'constraintType'>;

const podsOf = (matchLabels: Record<string, string> | undefined): Selection =>
  readSelector(matchLabels && { matchLabels });

const authorization: Reader = (spec, homeOf) => {
  const { selector, targetRef, targetRefs, action, rules } = authorizationSchema.parse(spec);
  const sources = rules.flatMap(({ from }) => from.map(({ source }) => source));
  const operations = rules.flatMap(({ to }) => to.map(({ operation }) => operation));
  const named = {
    principals: distinct(sources.flatMap(({ principals }) => principals)),
    namespaces: distinct(sources.flatMap(({ namespaces }) => namespaces)),
    methods: distinct(operations.flatMap(({ methods }) => methods)),
    paths: distinct(operations.flatMap(({ paths }) => paths)),
  };
  const ports = distinct(operations.flatMap((operation) => operation.ports));
  const lists = Object.entries(named).flatMap(([what, list]) => (list.length > 0 ? `${what} ${list.join(', ')}` : []));
  // It is then about a gateway or a Service, and no Pod's labels say whether it applies.
  const isAttached = targetRef !== undefined || targetRefs.length > 0;
  return {
    effect: action === 'DENY' ? 'deny' : 'restrict',
    severity: action === 'DENY' ? 'Critical' : 'Warning',
    summary:
      action === 'ALLOW' && rules.length === 0
        ? 'It refuses every request that no other policy allows.'
        : `It applies ${action} to the requests that fit its ${counted(rules.length, 'rule')}.`,
    particulars: lists.length > 0 ? `It names the ${lists.join('; ')}.` : undefined,
    remediationHint: "Have the caller's identity, method and path allowed in an AuthorizationPolicy.",
    ports: ports.map((port) => `${port}/TCP`),
    tags: ['istio', 'authorization', action === 'DENY' ? 'blocking' : 'restricting'],
    details: { action, ruleCount: rules.length, ...named, ports },
    ...aboutPods(homeOf(!isAttached), isAttached ? NOTHING : podsOf(selector?.matchLabels)),
  };
};

const peerAuthentication: Reader = (spec, homeOf) => {
  const { selector, mtls, portLevelMtls } = peerSchema.parse(spec);
  const pods = podsOf(selector?.matchLabels);
  const home = homeOf(!pods.test);
  const isStrict = mtls.mode === 'STRICT';
  const lenient = mtls.mode === 'DISABLE' ? 'warn' : 'restrict';
  const wide = home === undefined ? 'mesh-wide' : 'namespace';
  return {
    effect: isStrict ? 'require' : lenient,
    severity: isStrict ? 'Warning' : 'Info',
    summary: isStrict ? 'It accepts only connections with mutual TLS.' : `It sets mutual TLS to ${mtls.mode}.`,
    remediationHint: 'Call from a workload that is in the mesh.',
    tags: ['istio', 'mtls', isStrict ? 'blocking' : 'permissive'],
    details: {
      mtlsMode: mtls.mode,
      hasPortLevelMtls: Object.keys(portLevelMtls).length > 0,
      scope: pods.test ? 'workload' : wide,
    },
    ...aboutPods(home, pods),
  };
};

const sidecar: Reader = (spec, homeOf) => {
  const { workloadSelector, egress, ingress } = sidecarSchema.parse(spec);
  const pods = podsOf(workloadSelector?.labels);
  const egressHosts = distinct(egress.flatMap(({ hosts }) => hosts));
  return {
    effect: 'restrict',
    severity: 'Info',
    summary: `It configures the sidecar with ${counted(egressHosts.length, 'egress host')} and ${counted(ingress.length, 'ingress listener')}.`,
    remediationHint: "Add the host that you need to the Sidecar's egress.",
    tags: ['istio', 'sidecar', 'restricting'],
    details: { egressHosts, ingressPorts: ingress.map(({ port }) => port.number) },
    ...aboutPods(homeOf(!pods.test), pods),
  };
};

function readerFor({ kind }: KubeObject): Reader {
  if (kind === 'PeerAuthentication') return peerAuthentication;
  return kind === 'Sidecar' ? sidecar : authorization;
}

export const istio: Adapter = {
  name: 'istio',
  claims: [
    'authorizationpolicies.security.istio.io',
    'peerauthentications.security.istio.io',
    'sidecars.networking.istio.io',
  ],
  parse(object, { istioRootNamespace }) {
    const { namespace } = object.metadata;
    const homeOf = (isMeshWide: boolean): string | undefined =>
      isMeshWide && namespace === istioRootNamespace ? undefined : namespace;
    return [{ constraintType: 'MeshPolicy', ...readerFor(object)(object.spec ?? {}, homeOf) }];
  },
};
