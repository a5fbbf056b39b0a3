import {
  integer,
  SettingError,
  text,
  type Runtime,
  type Setting,
  type SettingSpecs,
  type SettingsOf,
} from '@reeve/runtime';
import { Bus } from './bus.ts';

const natsUrl: Setting<string> & { default: string } = {
  description: 'NATS servers, separated by commas. The first may carry USER:PASSWORD@',
  placeholder: 'url',
  default: 'nats://127.0.0.1:4222',
  parse(value) {
    // The value is not repeated in the error, since it may hold a password.
    const valid = value.split(',').every((each) => /^(nats|tls):\/\//.test(each) && URL.canParse(each));
    if (!valid) throw new Error('of the form nats://HOST:PORT or tls://HOST:PORT');
    return value;
  },
};

export const busSettings = {
  natsUrl,
  natsUser: text('name', 'NATS user, if it is not in the URL'),
  natsPassword: text('password', 'NATS password, if it is not in the URL. Prefer the variable to the flag'),
  natsCaFile: text('file', "Certificate of the CA that signed the NATS servers' certificates; turns on TLS"),
  natsReplicas: integer(1, [1, 5], 'Copies that NATS keeps of a stream or bucket that Reeve creates'),
} satisfies SettingSpecs;

/** A service's bus: shown in its metrics, and closed when it stops. It does not wait for NATS. */
export function connectBus(name: string, settings: SettingsOf<typeof busSettings>, runtime: Runtime): Bus {
  const { natsUrl: url, natsUser: user, natsPassword: password, natsCaFile: caFile } = settings;
  if (!password && !new URL(url.split(',')[0] ?? '').password) {
    throw new SettingError(
      'NATS needs credentials, since whoever can publish can make workers write: set --nats-user and REEVE_NATS_PASSWORD',
    );
  }
  const bus = new Bus({ url, user, password, caFile, name: `reeve-${name}`, log: runtime.log });
  runtime.metrics.gauge('nats_connected', 'Whether the process is connected to NATS', [], (gauge) =>
    gauge.set(+bus.connected),
  );
  runtime.lifetime.onEnd(() => bus.close());
  return bus;
}
