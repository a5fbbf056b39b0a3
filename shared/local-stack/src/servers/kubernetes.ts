import { createHmac } from 'node:crypto';
import path from 'node:path';
import { LOOPBACK } from '../ports.ts';
import { writePrivateFile, writePrivateJson } from '../private-file.ts';
import type { Secrets } from '../secrets.ts';

export interface KubernetesOptions {
  dataDir: string;
  secrets: Secrets;
  port: number;
  etcdUrl: string;
  egressSocket: string;
  /** Where the admin's kubeconfig goes. */
  kubeconfig: string;
}

export interface Kubernetes {
  apiServer: { url: string; caFile: string; token: string };
  guest: { user: string; token: string };
  apiServerArgs: string[];
  controllerManagerArgs: string[];
  writeKubeconfig(file: string, token: string): string;
}

/** Writes the files that kube-apiserver and kube-controller-manager read, and gives their flags. */
export function configureKubernetes(options: KubernetesOptions): Kubernetes {
  const { dataDir, secrets, port } = options;
  const write = (name: string, content: string): string => writePrivateFile(path.join(dataDir, name), content);
  const url = `https://${LOOPBACK}:${port}`;
  const caFile = write('server-ca.crt', secrets.serverAuthority);
  const clientCaFile = write('client-ca.crt', secrets.clientAuthority.certificate);
  const serviceAccountKeyFile = write('service-account.key', secrets.serviceAccountKey);
  const admin = `${secrets.adminToken},kubernetes-admin,1,"system:masters,kubeadm:cluster-admins"\n`;
  const guestToken = createHmac('sha256', secrets.adminToken).update('guest').digest('hex').slice(0, 32);
  const guest = { user: 'developer', token: guestToken };
  const writeKubeconfig = (file: string, token: string): string =>
    writePrivateJson(file, kubeconfig(url, secrets.serverAuthority, token));

  const apiServerArgs = [
    `--etcd-servers=${options.etcdUrl}`,
    `--bind-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    // Endpoints may not hold a loopback address, so nothing may try to publish this one.
    `--advertise-address=${LOOPBACK}`,
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.96.0.0/16',
    `--tls-cert-file=${write('server.crt', secrets.server.certificate)}`,
    `--tls-private-key-file=${write('server.key', secrets.server.key)}`,
    `--client-ca-file=${clientCaFile}`,
    `--token-auth-file=${write('tokens.csv', `${admin}${guest.token},${guest.user},2\n`)}`,
    '--authorization-mode=RBAC',
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${serviceAccountKeyFile}`,
    `--service-account-signing-key-file=${serviceAccountKeyFile}`,
    `--egress-selector-config-file=${write('egress.json', JSON.stringify(egressSelector(options.egressSocket)))}`,
    '--allow-privileged',
    // Ends open watches at shutdown, which would otherwise wait for them.
    '--shutdown-watch-termination-grace-period=200ms',
  ];
  const controllerManagerArgs = [
    `--kubeconfig=${writeKubeconfig(options.kubeconfig, secrets.adminToken)}`,
    '--leader-elect=false',
    '--secure-port=0',
    // Policies tell the built-in controllers from people by these identities.
    '--use-service-account-credentials',
    `--service-account-private-key-file=${serviceAccountKeyFile}`,
    `--root-ca-file=${caFile}`,
    `--cluster-signing-cert-file=${clientCaFile}`,
    `--cluster-signing-key-file=${write('client-ca.key', secrets.clientAuthority.key)}`,
    '--kube-api-qps=500',
    '--kube-api-burst=1000',
    // It creates this folder, by default under /usr.
    `--flex-volume-plugin-dir=${path.join(dataDir, 'volume-plugins')}`,
  ];
  const apiServer = { url, caFile, token: secrets.adminToken };
  return { apiServer, guest, apiServerArgs, controllerManagerArgs, writeKubeconfig };
}

function kubeconfig(server: string, authority: string, token: string): object {
  const name = 'reeve-dev';
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': Buffer.from(authority).toString('base64') } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
}

function egressSelector(udsName: string): object {
  return {
    apiVersion: 'apiserver.k8s.io/v1beta1',
    kind: 'EgressSelectorConfiguration',
    egressSelections: [
      { name: 'cluster', connection: { proxyProtocol: 'HTTPConnect', transport: { uds: { udsName } } } },
    ],
  };
}
