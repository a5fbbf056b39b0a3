import type { PodSecurityExclusion, PodSecuritySpec } from '@reeve/api';
import type { Site } from '../evaluation/site.ts';
import { baselineControls } from '../pod-security/baseline.ts';

type ControlName = PodSecurityExclusion['controlName'];

const OF_PODS: readonly ControlName[] = ['Host Namespaces', 'HostPath Volumes', 'Sysctls', 'Volume Types'];
const OF_CONTAINERS: readonly ControlName[] = [
  '/proc Mount Type',
  'Capabilities',
  'Host Ports',
  'Privilege Escalation',
  'Privileged Containers',
];

function refuseControl({ controlName }: PodSecurityExclusion, reason: string, site: Site): void {
  site.at('controlName').refuse(`Invalid value: "${controlName}": ${reason}`);
}

export function checkExclusion(exclusion: PodSecurityExclusion, site: Site): void {
  const { controlName, images = [], restrictedField, values = [] } = exclusion;
  if (OF_CONTAINERS.includes(controlName) && images.length === 0) {
    refuseControl(exclusion, 'exclude.images must be specified for the container level control', site);
  }
  if (OF_PODS.includes(controlName) && images.length > 0) {
    refuseControl(exclusion, 'exclude.images must not be specified for the pod level control', site);
  }
  if (restrictedField && values.length === 0) site.at('values').refuse('Forbidden: values is required');
  if (!restrictedField && values.length > 0)
    site.at('restrictedField').refuse('Forbidden: restrictedField is required');
}

export function checkPodSecurity({ level, exclude = [] }: PodSecuritySpec, site: Site): void {
  exclude.forEach((exclusion, i) => {
    const own = site.at('exclude', i);
    checkExclusion(exclusion, own);
    if (level === 'baseline' && !baselineControls(Infinity).some(({ name }) => name === exclusion.controlName)) {
      refuseControl(exclusion, 'Invalid control name defined at the given level', own);
    }
  });
}
