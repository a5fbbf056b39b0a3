import * as z from 'zod';

const CONTROL_NAMES = [
  'HostProcess',
  'Host Namespaces',
  'Privileged Containers',
  'Capabilities',
  'HostPath Volumes',
  'Host Ports',
  'AppArmor',
  'SELinux',
  '/proc Mount Type',
  'Seccomp',
  'Sysctls',
  'Volume Types',
  'Privilege Escalation',
  'Running as Non-root',
  'Running as Non-root user',
] as const;

const OLDEST_MINOR = 19;
const NEWEST_MINOR = 32;
const VERSIONS = Array.from({ length: NEWEST_MINOR - OLDEST_MINOR + 1 }, (_, i) => `v1.${OLDEST_MINOR + i}`);

export const podSecurityExclusionSchema = z.strictObject({
  controlName: z.enum(CONTROL_NAMES),
  images: z.array(z.string()).optional().describe("The containers that are meant. Without it, the Pod's own fields."),
  restrictedField: z.string().optional().describe('The one field of the control that is meant.'),
  values: z.array(z.string()).optional().describe('What that field may hold.'),
});

export const podSecuritySchema = z.strictObject({
  level: z.enum(['privileged', 'baseline', 'restricted']).optional(),
  version: z.enum([...VERSIONS, 'latest']).optional(),
  exclude: z.array(podSecurityExclusionSchema).optional().describe('Controls that are not held against a Pod.'),
});

export type PodSecuritySpec = z.infer<typeof podSecuritySchema>;
export type PodSecurityExclusion = z.infer<typeof podSecurityExclusionSchema>;
