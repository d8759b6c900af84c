#![no_main]

joblens_fuzz::target!(digests, mutate::message_pack);
