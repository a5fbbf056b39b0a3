// Loaded into each service of a soak, so that its heap can be read with no garbage in it.
process.on('SIGUSR2', () => globalThis.gc());
