const SHORT_NAMES = new Map([
  ['cj', 'cronjob'],
  ['deploy', 'deployment'],
  ['ds', 'daemonset'],
  ['po', 'pod'],
  ['rc', 'replicationcontroller'],
  ['rs', 'replicaset'],
  ['sts', 'statefulset'],
]);

export interface WorkloadName {
  name: string;
  takesKind: (kind: string) => boolean;
}

/** Reads `NAME` or `KIND/NAME`, with the kind as kubectl takes and prints it: `deploy`, `Deployments`, `deployment.apps`. */
export function readWorkloadName(text: string): WorkloadName {
  const [name = '', type = ''] = text.split('/').reverse();
  const [written = ''] = type.toLowerCase().split('.');
  const wanted = SHORT_NAMES.get(written) ?? written;
  return { name, takesKind: (kind) => ['', kind.toLowerCase(), `${kind.toLowerCase()}s`].includes(wanted) };
}
