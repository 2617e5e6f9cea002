const TICK_MS = 500;

/** Calls back after a time without a sign of life. It counts ticks, so a pause of this process is not the other's silence. */
export class Silence {
  private ticks = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(patienceMs: number, onSilent: () => void) {
    this.timer = setInterval(() => {
      if ((this.ticks += 1) * TICK_MS < patienceMs) return;
      this.end();
      onSilent();
    }, TICK_MS);
  }

  heard(): void {
    this.ticks = 0;
  }

  end(): void {
    clearInterval(this.timer);
  }
}
