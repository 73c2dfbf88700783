CREATE TABLE `incoming_deliveries` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`project_id` text NOT NULL,
	`digest` text NOT NULL,
	`at` text NOT NULL,
	`event` text NOT NULL,
	`subject` text,
	`note` text,
	`repeats` integer DEFAULT 0 NOT NULL,
	`hint` text,
	`target` text,
	`changed_at` text,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `incoming_deliveries_by_digest` ON `incoming_deliveries` (`project_id`,`digest`);--> statement-breakpoint
CREATE INDEX `incoming_deliveries_by_time` ON `incoming_deliveries` (`project_id`,`at`);--> statement-breakpoint
CREATE INDEX `incoming_deliveries_by_target` ON `incoming_deliveries` (`project_id`,`target`,`changed_at`);--> statement-breakpoint
CREATE TABLE `incoming_outcomes` (
	`delivery_id` integer NOT NULL,
	`project_id` text NOT NULL,
	`listener` text NOT NULL,
	`status` text NOT NULL,
	`detail` text,
	PRIMARY KEY(`delivery_id`, `listener`),
	FOREIGN KEY (`delivery_id`) REFERENCES `incoming_deliveries`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `incoming_outcomes_by_status` ON `incoming_outcomes` (`status`,`project_id`,`listener`,`delivery_id`);--> statement-breakpoint
CREATE TABLE `incoming_webhooks` (
	`project_id` text PRIMARY KEY NOT NULL,
	`secret` text NOT NULL,
	`registered_url` text,
	`for_reviews` integer NOT NULL,
	`heard_at` text,
	`heard_topics` text DEFAULT '[]' NOT NULL,
	FOREIGN KEY (`project_id`) REFERENCES `projects`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
ALTER TABLE `review_settings` ADD `seen` text;--> statement-breakpoint
INSERT INTO `incoming_webhooks` (`project_id`, `secret`, `for_reviews`) SELECT `project_id`, `secret`, true FROM `review_settings`;--> statement-breakpoint
ALTER TABLE `review_settings` DROP COLUMN `secret`;