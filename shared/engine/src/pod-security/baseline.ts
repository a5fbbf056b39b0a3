import { isJsonObject, type Json } from '@reeve/json';
import type { Control } from './control.ts';
import { fieldAt, textAt, type Holder, type Pod } from './pod.ts';
import { inContainers, inItems, inSecurityContexts, inSpec, only, onlyItems, type Search } from './searches.ts';

export const CONFINING_PROFILES: readonly Json[] = ['RuntimeDefault', 'Localhost'];

const CAPABILITIES =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT';
const APP_ARMOR_ANNOTATION = 'container.apparmor.security.beta.kubernetes.io/';

/** Values, by the minor version of Kubernetes from which they are allowed. */
type Allowances = Record<number, string[]>;

const SE_LINUX_TYPES: Allowances = {
  0: ['', 'container_t', 'container_init_t', 'container_kvm_t'],
  31: ['container_engine_t'],
};

const ipv4 = (...names: string[]): string[] => names.map((name) => `net.ipv4.${name}`);
const SYSCTLS: Allowances = {
  0: [
    'kernel.shm_rmid_forced',
    ...ipv4('ip_local_port_range', 'ip_unprivileged_port_start', 'ping_group_range', 'tcp_syncookies'),
  ],
  27: ipv4('ip_local_reserved_ports'),
  29: ipv4('tcp_fin_timeout', 'tcp_keepalive_intvl', 'tcp_keepalive_probes', 'tcp_keepalive_time'),
  32: ipv4('tcp_rmem', 'tcp_wmem'),
};

function allowedIn(minor: number, allowances: Allowances): string[] {
  return Object.entries(allowances).flatMap(([since, values]) => (Number(since) <= minor ? values : []));
}

export function specOf({ spec }: Pod): Holder[] {
  return [spec];
}

const appArmorAnnotations: Search = ({ annotations }, found) => {
  for (const key in annotations) {
    if (!key.startsWith(APP_ARMOR_ANNOTATION)) continue;
    const value = textAt(annotations, [key]);
    if (value === '' || value === 'runtime/default' || value.startsWith('localhost/')) continue;
    found.push({ field: `metadata.annotations[${key}]`, value });
  }
};

/** A profile that is there must say which type it is. */
export function confinedBy(profile: 'appArmorProfile' | 'seccompProfile'): Search {
  const within = [profile];
  return ({ holders }, found) => {
    for (const { securityContext, path, container } of holders) {
      const written = fieldAt(securityContext, within);
      if (written === undefined) continue;
      const value = textAt(written, ['type']);
      if (CONFINING_PROFILES.includes(value)) continue;
      found.push({ field: `${path}.securityContext.${profile}.type`, container, value });
    }
  };
}

function namesHost(handler: Json | undefined): boolean {
  return isJsonObject(handler) && Boolean(fieldAt(handler.httpGet, ['host']) || fieldAt(handler.tcpSocket, ['host']));
}

const handlerHosts: Search = ({ containers }, found) => {
  for (const { fields, path, container } of containers) {
    const hooks = isJsonObject(fields.lifecycle) ? Object.values(fields.lifecycle) : [];
    const probes = [fields.livenessProbe, fields.readinessProbe, fields.startupProbe];
    if (probes.some(namesHost) || hooks.some(namesHost)) found.push({ field: path, container });
  }
};

const hostPorts = inItems(
  ({ containers }) => containers,
  'ports',
  (port) => (fieldAt(port, ['hostPort']) ? { field: 'hostPort', value: textAt(port, ['hostPort']) } : undefined),
);

const hostPaths = inItems(specOf, 'volumes', (volume) =>
  isJsonObject(volume) && volume.hostPath ? { field: 'hostPath', value: textAt(volume.hostPath, ['path']) } : undefined,
);

function sysctls(allowed: readonly string[]): Search {
  return inItems(specOf, 'securityContext.sysctls', (sysctl) => {
    const value = textAt(sysctl, ['name']);
    return allowed.includes(value) ? undefined : { field: 'name', value };
  });
}

/** The controls of the baseline level, as of Kubernetes 1.`minor`. */
export function baselineControls(minor: number): Control[] {
  return [
    {
      id: 'appArmorProfile',
      name: 'AppArmor',
      reason: (violations) => {
        const profiles = new Set(violations.map(({ field, value }) => (field.startsWith('spec') ? value : field)));
        return `forbidden AppArmor profile${profiles.size > 1 ? 's' : ''}`;
      },
      searches: [confinedBy('appArmorProfile'), appArmorAnnotations],
      listsImages: true,
    },
    {
      id: 'capabilities_baseline',
      name: 'Capabilities',
      reason: 'non-default capabilities',
      searches: [inContainers('securityContext.capabilities.add', onlyItems(...CAPABILITIES.split(' ')))],
      listsImages: true,
    },
    {
      id: 'hostNamespaces',
      name: 'Host Namespaces',
      reason: 'host namespaces',
      searches: ['hostNetwork', 'hostPID', 'hostIPC'].map((field) => inSpec(field, only(false))),
    },
    { id: 'hostPathVolumes', name: 'HostPath Volumes', reason: 'hostPath volumes', searches: [hostPaths] },
    { id: 'hostPorts', name: 'Host Ports', reason: 'hostPort', searches: [hostPorts] },
    {
      id: 'hostProbesAndHostLifecycle',
      reason: 'probe or lifecycle host',
      searches: [handlerHosts],
    },
    {
      id: 'privileged',
      name: 'Privileged Containers',
      reason: 'privileged',
      searches: [inContainers('securityContext.privileged', only(false))],
      listsImages: true,
    },
    {
      id: 'procMount',
      name: '/proc Mount Type',
      reason: 'procMount',
      searches: [inContainers('securityContext.procMount', only('Default'))],
      listsImages: true,
    },
    {
      id: 'seLinuxOptions',
      name: 'SELinux',
      reason: 'seLinuxOptions',
      searches: [
        inSecurityContexts('seLinuxOptions.type', only(...allowedIn(minor, SE_LINUX_TYPES))),
        inSecurityContexts('seLinuxOptions.user', only('')),
        inSecurityContexts('seLinuxOptions.role', only('')),
      ],
    },
    {
      id: 'seccompProfile_baseline',
      name: 'Seccomp',
      reason: 'seccompProfile',
      searches: [confinedBy('seccompProfile')],
      listsImages: true,
    },
    { id: 'sysctls', name: 'Sysctls', reason: 'forbidden sysctls', searches: [sysctls(allowedIn(minor, SYSCTLS))] },
    {
      id: 'windowsHostProcess',
      name: 'HostProcess',
      reason: 'hostProcess',
      searches: [inSecurityContexts('windowsOptions.hostProcess', only(false))],
      listsImages: true,
    },
  ];
}
