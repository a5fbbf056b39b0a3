import { overlay } from '@reeve/json';
import { describe, expect, test } from 'vitest';
import { object } from '../../test/fixtures.ts';
import { candidateOf, exceptionOf, review, verdictOf } from '../../test/validation.ts';

const CONFINED = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
const LOCKED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };

function container(name, fields = {}) {
  return overlay({ name, image: `${name}:1`, securityContext: LOCKED }, fields);
}

/** One that meets the restricted level, but for `spec`. */
function pod(spec = {}, metadata = {}) {
  return object('Pod', 'team/web', {
    metadata,
    spec: overlay({ securityContext: CONFINED, containers: [container('web')] }, spec),
  });
}

const running = (fields) => pod({ containers: [container('web', fields)] });
const withContext = (securityContext) => running({ securityContext });
const failed = (trigger, podSecurity = {}) =>
  verdictOf({ podSecurity: { level: 'restricted', ...podSecurity } }, trigger).properties?.controls ?? 'none';

test.each([
  [pod(), 'none', 'none'],
  [pod({ hostPID: true }), 'hostNamespaces', 'hostNamespaces'],
  [pod({ volumes: [{ name: 'v', hostPath: { path: '/' } }] }), 'hostPathVolumes', 'hostPathVolumes,restrictedVolumes'],
  [pod({ volumes: [{ name: 'v', nfs: {} }] }), 'none', 'restrictedVolumes'],
  [pod({ volumes: [{ name: 'v', emptyDir: {} }] }), 'none', 'none'],
  [pod({ securityContext: { sysctls: [{ name: 'kernel.msgmax' }] } }), 'sysctls', 'sysctls'],
  [pod({ securityContext: { windowsOptions: { hostProcess: true } } }), 'windowsHostProcess', 'windowsHostProcess'],
  [pod({ securityContext: { runAsUser: 0 } }), 'none', 'runAsUser'],
  [pod({ securityContext: { runAsNonRoot: null } }), 'none', 'runAsNonRoot'],
  [pod({ securityContext: { seccompProfile: null } }), 'none', 'seccompProfile_restricted'],
  [
    pod({}, { annotations: { 'container.apparmor.security.beta.kubernetes.io/web': 'unconfined' } }),
    'appArmorProfile',
    'appArmorProfile',
  ],
  [pod({ initContainers: [container('init', { securityContext: { privileged: true } })] }), 'privileged', 'privileged'],
  [pod({ ephemeralContainers: [{ name: 'shell' }] }), 'none', 'allowPrivilegeEscalation,capabilities_restricted'],
  [running({ ports: [{ hostPort: 0 }] }), 'none', 'none'],
  [running({ ports: [{ hostPort: 80 }] }), 'hostPorts', 'hostPorts'],
  [
    running({ lifecycle: { preStop: { httpGet: { host: 'a' } } } }),
    'hostProbesAndHostLifecycle',
    'hostProbesAndHostLifecycle',
  ],
  [running({ startupProbe: { tcpSocket: { host: 'a' } } }), 'hostProbesAndHostLifecycle', 'hostProbesAndHostLifecycle'],
  [withContext({ appArmorProfile: { type: 'Unconfined' } }), 'appArmorProfile', 'appArmorProfile'],
  [withContext({ procMount: 'Unmasked' }), 'procMount', 'procMount'],
  [withContext({ seLinuxOptions: { role: 'admin' } }), 'seLinuxOptions', 'seLinuxOptions'],
  [withContext({ runAsNonRoot: false }), 'none', 'runAsNonRoot'],
  [withContext({ capabilities: { add: ['NET_BIND_SERVICE'] } }), 'none', 'none'],
  [withContext({ capabilities: { add: ['CHOWN'] } }), 'none', 'capabilities_restricted'],
  [
    withContext({ capabilities: { add: ['BPF'] } }),
    'capabilities_baseline',
    'capabilities_baseline,capabilities_restricted',
  ],
  [
    withContext({ seccompProfile: { type: 'Unconfined' } }),
    'seccompProfile_baseline',
    'seccompProfile_baseline,seccompProfile_restricted',
  ],
])('Pod %# fails at baseline and at restricted as listed', (trigger, baseline, restricted) => {
  const atLevel = (level) => failed(trigger, { level });
  expect(['privileged', 'baseline', 'restricted'].map(atLevel)).toEqual(['none', baseline, restricted]);
});

test.each([
  [pod({ securityContext: { sysctls: [{ name: 'net.ipv4.ip_local_reserved_ports' }] } }), 27],
  [pod({ securityContext: { sysctls: [{ name: 'net.ipv4.tcp_fin_timeout' }] } }), 29],
  [pod({ securityContext: { sysctls: [{ name: 'net.ipv4.tcp_rmem' }] } }), 32],
  [withContext({ seLinuxOptions: { type: 'container_engine_t' } }), 31],
  [pod({ os: { name: 'windows' }, containers: [{ name: 'web' }] }), 25],
])('Pod %# is allowed from one version on', (trigger, minor) => {
  expect(failed(trigger, { version: `v1.${minor - 1}` })).not.toBe('none');
  expect(failed(trigger, { version: `v1.${minor}` })).toBe('none');
});

test('names the fields of a controller, and the images at fault', () => {
  const { spec } = pod({
    containers: [{ name: 'web', image: 'web', securityContext: { capabilities: { drop: ['B', 'A'] } } }],
  });
  const job = object('CronJob', 'team/job', { spec: { jobTemplate: { spec: { template: { spec } } } } });
  const at = 'spec.jobTemplate.spec.template.spec.containers[0].securityContext';
  const Images = ['docker.io/web:latest'];
  expect(verdictOf({ podSecurity: { level: 'restricted', version: 'latest' } }, job)).toEqual({
    status: 'fail',
    message:
      `Validation rule 'rule' failed. It violates PodSecurity "restricted:latest": ` +
      `(Forbidden reason: allowPrivilegeEscalation != false, field error list: [${at}.allowPrivilegeEscalation is forbidden, forbidden values found: nil])` +
      `(Forbidden reason: unrestricted capabilities, field error list: [${at}.capabilities.drop is forbidden, forbidden values found: [A B]])`,
    path: '/spec/jobTemplate/spec/template/spec/containers/0/securityContext/allowPrivilegeEscalation',
    properties: {
      standard: 'restricted',
      version: 'latest',
      controls: 'allowPrivilegeEscalation,capabilities_restricted',
      controlsJSON: JSON.stringify([
        { ID: 'allowPrivilegeEscalation', Name: 'Privilege Escalation', Images },
        { ID: 'capabilities_restricted', Name: 'Capabilities', Images },
      ]),
    },
  });
});

test('says nothing of a deletion, and cannot judge a kind without Pods', () => {
  const validate = { podSecurity: { level: 'baseline' } };
  expect(verdictOf(validate, pod({ hostPID: true }), { request: { operation: 'DELETE' } })).toBeUndefined();
  expect(verdictOf(validate, object('Secret', 'team/a')).status).toBe('error');
});

describe('exclusions', () => {
  const adding = (...add) => ({ securityContext: { capabilities: { add } } });
  const two = pod({ containers: [container('web', adding('BPF', 'NET_RAW')), container('side')] });
  const capabilities = { controlName: 'Capabilities', images: ['web:*'] };
  const added = { ...capabilities, restrictedField: 'spec.containers[*].securityContext.capabilities.add' };
  const paths = pod({ volumes: ['/var/log', '/etc'].map((path) => ({ name: 'v', hostPath: { path } })) });
  const hostPath = { controlName: 'HostPath Volumes', restrictedField: 'spec.volumes[*].hostPath' };
  const unset = (...names) =>
    pod({ securityContext: { runAsNonRoot: null }, containers: names.map((name) => container(name)) });
  const nonRoot = { controlName: 'Running as Non-root' };

  test.each([
    ['by image', two, [capabilities], true],
    ['for another image', two, [{ ...capabilities, images: ['side:*'] }], false],
    ['of every value', two, [{ ...added, values: ['BPF', 'NET_*'] }], true],
    ['of some values', two, [{ ...added, values: ['BPF'] }], false],
    [
      'of another field',
      two,
      [{ ...added, restrictedField: 'spec.initContainers[*].securityContext.capabilities.add', values: ['*'] }],
      false,
    ],
    ['of the Pod', pod({ hostIPC: true }), [{ controlName: 'Host Namespaces' }], true],
    [
      'of the Pod, for a container',
      withContext({ runAsUser: 0 }),
      [{ controlName: 'Running as Non-root user' }],
      false,
    ],
    [
      'of containers, for the Pod',
      pod({ securityContext: { runAsUser: 0 } }),
      [{ controlName: 'Running as Non-root user', images: ['*'] }],
      false,
    ],
    ['of the Pod, for what its one container would inherit', unset('web'), [nonRoot], true],
    ['of the Pod, for what two containers would inherit', unset('web', 'side'), [nonRoot], false],
  ])('%s', (_, trigger, exclude, passes) => {
    expect(failed(trigger, { exclude }) === 'none').toBe(passes);
  });

  test('leave the other items of a list, however often they are repeated', () => {
    const logs = { ...hostPath, values: ['/var/*'] };
    expect(verdictOf({ podSecurity: { level: 'baseline', exclude: [logs, logs] } }, paths).message).toMatch(
      /list: \[spec.volumes\[1\].hostPath is forbidden, forbidden values found: \/etc\]\)$/,
    );
  });

  test("of exceptions add up to the rule's own, and skip only what would have failed", () => {
    const candidate = candidateOf({
      validate: { podSecurity: { level: 'baseline', exclude: [{ controlName: 'Sysctls' }] } },
    });
    const waiving = (path, name) => exceptionOf({ podSecurity: [{ ...hostPath, values: [path] }] }, name);
    const exceptions = [waiving('/var/log', 'logs'), waiving('/etc', 'settings')];
    expect(review(candidate, { trigger: paths, exceptions })).toMatchObject([
      { status: 'skip', message: 'rule is skipped due to policy exceptions ops/logs, ops/settings' },
    ]);
    expect(review(candidate, { trigger: paths, exceptions: exceptions.slice(1) })).toMatchObject([{ status: 'fail' }]);
    expect(review(candidate, { trigger: pod(), exceptions })).toMatchObject([{ status: 'pass' }]);
    expect(review(candidate, { trigger: paths, exceptions: [exceptionOf()] })).toMatchObject([
      { status: 'skip', message: 'rule is skipped due to policy exception ops/pass' },
    ]);
  });
});
