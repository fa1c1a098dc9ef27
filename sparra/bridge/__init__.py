"""Triggers and watches runs from another device."""
