import { isJsonObject } from '@reeve/json';
import { CONFINING_PROFILES, confinedBy, specOf } from './baseline.ts';
import type { Control } from './control.ts';
import { fieldAt, listAt, textAt } from './pod.ts';
import {
  distinctTexts,
  inContainers,
  inheritedOrSet,
  inItems,
  inSecurityContexts,
  MISSING,
  only,
  onlyItems,
  type Search,
} from './searches.ts';

const VOLUME_TYPES = 'configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(
  ' ',
);
const WINDOWS_EXEMPT_SINCE = 25;

const volumeTypes = inItems(specOf, 'volumes', (volume) => {
  const types = Object.keys(isJsonObject(volume) ? volume : {}).filter(
    (key) => key !== 'name' && fieldAt(volume, [key]),
  );
  return types.some((type) => VOLUME_TYPES.includes(type)) ? undefined : { field: types[0] ?? 'unknown' };
});

const dropsAll = inContainers('securityContext.capabilities.drop', (value) => {
  const dropped = listAt(value, []);
  if (dropped.includes('ALL')) return undefined;
  return dropped.length === 0 ? MISSING : { value: distinctTexts(dropped) };
});

const escalation: Search = ({ containers }, found) => {
  for (const { securityContext, path, container } of containers) {
    const allowed = fieldAt(securityContext, ['allowPrivilegeEscalation']);
    if (allowed === false) continue;
    // An exclusion's `values` name a field that is left out of a securityContext as `nil`.
    const fault = securityContext ? { value: textAt(allowed ?? 'nil', []) } : MISSING;
    found.push({ field: `${path}.securityContext.allowPrivilegeEscalation`, container, ...fault });
  }
};

/** The controls that the restricted level adds, as of Kubernetes 1.`minor`. */
export function restrictedControls(minor: number): Control[] {
  const onLinux = (...searches: Search[]): Search[] =>
    searches.map((search) => (pod, found) => {
      if (minor < WINDOWS_EXEMPT_SINCE || fieldAt(pod.spec.fields, ['os', 'name']) !== 'windows') search(pod, found);
    });
  return [
    {
      id: 'allowPrivilegeEscalation',
      name: 'Privilege Escalation',
      reason: 'allowPrivilegeEscalation != false',
      searches: onLinux(escalation),
      listsImages: true,
    },
    {
      id: 'capabilities_restricted',
      name: 'Capabilities',
      reason: 'unrestricted capabilities',
      searches: onLinux(dropsAll, inContainers('securityContext.capabilities.add', onlyItems('NET_BIND_SERVICE'))),
      listsImages: true,
    },
    { id: 'restrictedVolumes', name: 'Volume Types', reason: 'restricted volume types', searches: [volumeTypes] },
    {
      id: 'runAsNonRoot',
      name: 'Running as Non-root',
      reason: 'runAsNonRoot != true',
      searches: [inSecurityContexts('runAsNonRoot', only(true)), inheritedOrSet('runAsNonRoot', (set) => set === true)],
      listsImages: true,
    },
    {
      id: 'runAsUser',
      name: 'Running as Non-root user',
      reason: 'runAsUser=0',
      searches: [inSecurityContexts('runAsUser', (user) => (user === 0 ? { value: '0' } : undefined))],
      listsImages: true,
    },
    {
      id: 'seccompProfile_restricted',
      name: 'Seccomp',
      reason: 'seccompProfile',
      searches: onLinux(
        confinedBy('seccompProfile'),
        inheritedOrSet('seccompProfile.type', (type = null) => CONFINING_PROFILES.includes(type)),
      ),
      listsImages: true,
      stopsEarly: true,
    },
  ];
}
