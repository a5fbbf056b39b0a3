import { type ProgramName, VERSIONS } from './catalog.ts';

export interface Release {
  /** The URL of the folder that holds both files. */
  folder: string;
  file: string;
  checksumFile: string;
  /** The program's path inside `file`, if that is an archive. */
  member?: string;
}

export interface Platform {
  platform: string;
  arch: string;
}

const GO_ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64', arm64: 'arm64' };

/** Where a program's makers publish it for a platform, if they do. Variables point the downloads at a mirror. */
export function findRelease(name: ProgramName, env: NodeJS.ProcessEnv, target: Platform): Release | undefined {
  const { platform } = target;
  const arch = GO_ARCHITECTURES[target.arch];
  if (!arch || (platform !== 'linux' && platform !== 'darwin')) return undefined;
  const kubernetes = env.REEVE_KUBERNETES_RELEASES_URL || 'https://dl.k8s.io/release';
  const github = env.REEVE_GITHUB_URL || 'https://github.com';

  const archive = (repository: string, version: string, stem: string, extension: string): Release => ({
    folder: `${github}/${repository}/releases/download/v${version}`,
    file: `${stem}-${platform}-${arch}.${extension}`,
    checksumFile: 'SHA256SUMS',
    member: `${stem}-${platform}-${arch}/${name}`,
  });
  switch (name) {
    case 'etcd':
      return archive('etcd-io/etcd', VERSIONS.etcd, `etcd-v${VERSIONS.etcd}`, platform === 'linux' ? 'tar.gz' : 'zip');
    case 'nats-server':
      return archive('nats-io/nats-server', VERSIONS.natsServer, `nats-server-v${VERSIONS.natsServer}`, 'tar.gz');
    case 'promtool': {
      const stem = `prometheus-${VERSIONS.prometheus}.${platform}-${arch}`;
      const folder = `${github}/prometheus/prometheus/releases/download/v${VERSIONS.prometheus}`;
      return { folder, file: `${stem}.tar.gz`, checksumFile: 'sha256sums.txt', member: `${stem}/promtool` };
    }
    case 'nats':
      return archive('nats-io/natscli', VERSIONS.natsCli, `nats-${VERSIONS.natsCli}`, 'zip');
    case 'helm': {
      const file = `helm-v${VERSIONS.helm}-${platform}-${arch}.tar.gz`;
      const folder = env.REEVE_HELM_RELEASES_URL || 'https://get.helm.sh';
      return { folder, file, checksumFile: `${file}.sha256sum`, member: `${platform}-${arch}/helm` };
    }
    case 'chainsaw':
    case 'jq':
      return undefined;
    default: {
      if (platform !== 'linux' && name !== 'kubectl') return undefined;
      const folder = `${kubernetes}/v${VERSIONS.kubernetes}/bin/${platform}/${arch}`;
      return { folder, file: name, checksumFile: `${name}.sha256` };
    }
  }
}
