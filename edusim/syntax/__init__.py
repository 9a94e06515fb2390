"""Part-of-speech tags, constituency trees and head words."""
