import { outbox } from "./outbox.js";

import { BullModule } from "@nestjs/bullmq";
import { type BeforeApplicationShutdown, Module, type OnApplicationBootstrap } from "@nestjs/common";

import { EmailsProcessor } from "./emails.processor.js";
import { SignUpService } from "./sign-up.service.js";

@Module({
  imports: [
    BullModule.forRoot({ connection: { url: process.env.REDIS_URL ?? "redis://localhost" } }),
    BullModule.registerQueue({ name: "emails" }),
  ],
  providers: [SignUpService, EmailsProcessor],
})
export class AppModule implements OnApplicationBootstrap, BeforeApplicationShutdown {
  onApplicationBootstrap(): void {
    outbox.start({ intervalMs: 1000 });
  }

  /** Nest closes the queues after this. */
  beforeApplicationShutdown(): Promise<void> {
    return outbox.stop();
  }
}
