CREATE TABLE `turn_checkpoints` (
	`session_id` text NOT NULL,
	`id` text NOT NULL,
	`seq` integer NOT NULL,
	`at` text NOT NULL,
	`due` text,
	PRIMARY KEY(`session_id`, `id`),
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `turn_checkpoints_due` ON `turn_checkpoints` (`due`);