#include "platform/dds/participant.hpp"

#include <dds/dds.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <pugixml.hpp>
#include <sstream>

#include "platform/core/log.hpp"
#include "platform/core/samples.hpp"
#include "platform/core/text_file.hpp"

namespace takt::dds {
namespace {

// Cyclone's default would multicast on a real interface. With several receive threads, leaving the
// domain hangs once the interface is down. Loopback carries 64 KiB packets, which spares a cloud
// from being cut into hundreds.
constexpr const char* loopback_only = R"(<CycloneDDS><Domain Id="any">
  <General>
    <Interfaces><NetworkInterface address="127.0.0.1" multicast="false"/></Interfaces>
    <AllowMulticast>false</AllowMulticast>
    <MaxMessageSize>65000B</MaxMessageSize>
    <FragmentSize>62000B</FragmentSize>
  </General>
  <Discovery>
    <ParticipantIndex>auto</ParticipantIndex>
    <MaxAutoParticipantIndex>31</MaxAutoParticipantIndex>
    <Peers><Peer Address="127.0.0.1"/></Peers>
  </Discovery>
  <Internal>
    <MultipleReceiveThreads>false</MultipleReceiveThreads>
    <SocketReceiveBufferSize max="8MiB"/>
  </Internal>
</Domain></CycloneDDS>)";

/// takt's configuration and then the user's, which wins.
Result<std::string> merged_with(const char* file) {
  const Result<std::string> text = read_text_file(file);
  if (!text) return fail(text.error());
  // Cyclone takes a file that is cut short without a word, and would run without its security.
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_string(text->c_str()); !parsed) {
    const auto breaks = std::ranges::count(text->substr(0, parsed.offset), '\n');
    return fail({file, static_cast<int>(breaks + 1)},
                fmt::format("not valid XML: {}", parsed.description()));
  }
  log::info(fmt::format("DDS is configured by {}", file));
  std::ostringstream merged;
  merged << loopback_only << ',';
  document.print(merged, "", pugi::format_raw);
  return merged.str();
}

constexpr std::string_view layout_key = "takt_layout=";

std::string layout_label(std::uint64_t layout) {
  return fmt::format("{}{:016x};", layout_key, layout);
}

using Qos = std::unique_ptr<dds_qos_t, void (*)(dds_qos_t*)>;

Qos best_effort(int depth) {
  Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_reliability(qos.get(), DDS_RELIABILITY_BEST_EFFORT, 0);
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, depth);
  return qos;
}

Result<std::int32_t> created(dds_entity_t entity, const std::string& what) {
  if (entity > 0) return entity;
  return fail(fmt::format("DDS cannot create {}: {}", what, dds_strretcode(entity)));
}

std::string name_on_wire(const std::string& topic) {
  return (topic.starts_with('/') ? "rt" : "rt/") + topic;
}

WireType wire_type_of(const PortType& type, const std::optional<e2e::Settings>& e2e) {
  return e2e ? WireType::frames_of(type) : WireType(type);
}

dds_sequence_t sequence_over(e2e::Bytes bytes, std::size_t length) {
  return {._maximum = static_cast<std::uint32_t>(bytes.size()),
          ._length = static_cast<std::uint32_t>(length),
          ._buffer = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data())),
          ._release = false};
}

}  // namespace

Writer::Writer(const PortType& type, const std::optional<e2e::Settings>& e2e)
    : type_(wire_type_of(type, e2e)) {
  if (e2e) sender_.emplace(type, e2e);
}

bool Writer::write(const void* sample) {
  if (sender_) return write_frame(sender_->protect(sample));
  // Cyclone copies a sample even if nobody reads it.
  if (dds_get_matched_subscriptions(entity_, nullptr, 0) == 0) return true;
  return dds_write(entity_, type_.pack(sample)) == DDS_RETCODE_OK;
}

bool Writer::write_frame(e2e::Bytes frame) {
  TAKT_ASSERT(sender_.has_value());
  const dds_sequence_t sequence = sequence_over(frame, frame.size());
  return dds_write(entity_, &sequence) == DDS_RETCODE_OK;
}

Reader::Reader(const PortType& type, const std::optional<e2e::Settings>& e2e,
               std::function<void()> on_data)
    : type_(wire_type_of(type, e2e)), layout_(layout_hash(type)), on_data_(std::move(on_data)) {
  if (!e2e) return;
  receiver_.emplace(type, e2e);
  // Cyclone cuts what is too long to this size. With a byte to spare, it cannot pass for whole.
  frame_.resize(e2e::frame_capacity(type, e2e) + 1);
}

Reader::Taken Reader::take(void* sample, Instant now) {
  if (!receiver_) {
    const Taken taken = take_into(type_.receive_into(sample));
    if (taken == Taken::sample) type_.unpack(sample);
    return taken;
  }
  receiver_->watch(now);
  e2e::Bytes frame;
  const Taken taken = take_frame(frame);
  return taken == Taken::sample && !receiver_->accept(frame, now, sample) ? Taken::refused : taken;
}

Reader::Taken Reader::take_frame(e2e::Bytes& frame) {
  TAKT_ASSERT(receiver_.has_value());
  dds_sequence_t sequence = sequence_over(frame_, 0);
  const Taken taken = take_into(&sequence);
  frame = e2e::Bytes(frame_).first(sequence._length);
  return taken;
}

Reader::Taken Reader::take_into(void* stand_in) {
  dds_sample_info_t info{};
  if (dds_take(entity_, &stand_in, &info, 1, 1) != 1) return Taken::nothing;
  if (!info.valid_data) return Taken::refused;
  return has_own_layout(info.publication_handle) ? Taken::sample : Taken::other_layout;
}

bool Reader::has_own_layout(std::uint64_t writer) {
  if (writer == last_good_writer_) return true;
  dds_builtintopic_endpoint_t* endpoint = dds_get_matched_publication_data(entity_, writer);
  if (endpoint == nullptr) return false;  // It has left, and nothing vouches for its sample.
  void* data = nullptr;
  std::size_t size = 0;
  dds_qget_userdata(endpoint->qos, &data, &size);
  // Other programs send no label, and are taken at their word.
  const std::string_view label(static_cast<const char*>(data), size);
  const bool same = !label.starts_with(layout_key) || label == layout_label(layout_);
  dds_free(data);
  dds_builtintopic_free_endpoint(endpoint);
  if (same) last_good_writer_ = writer;
  return same;
}

Result<std::unique_ptr<Participant>> Participant::join(int domain) {
  const char* file = std::getenv("TAKT_DDS_CONFIG");
  const bool customised = file != nullptr && *file != '\0';
  const Result<std::string> configuration =
      customised ? merged_with(file) : std::string(loopback_only);
  if (!configuration) return fail(configuration.error());
  std::unique_ptr<Participant> self(new Participant);
  self->domain_ = dds_create_domain(domain, configuration->c_str());
  if (self->domain_ > 0) self->participant_ = dds_create_participant(domain, nullptr, nullptr);
  if (self->participant_ > 0) return self;
  if (customised) {
    return fail(
        {file},
        fmt::format(
            "cannot join DDS domain {} with this configuration; Cyclone has printed the cause",
            domain));
  }
  return fail(
      fmt::format("cannot join DDS domain {} on 127.0.0.1; is the loopback interface up "
                  "(`ip link set lo up`), with fewer than 32 programs in the domain?",
                  domain));
}

Participant::~Participant() {
  if (domain_ > 0) dds_delete(domain_);
}

Result<std::int32_t> Participant::create_topic(const std::string& topic,
                                               const WireType& type) const {
  const dds_topic_descriptor_t descriptor{
      .m_size = static_cast<std::uint32_t>(type.stand_in_size()),
      .m_align = 8,
      .m_flagset = DDS_TOPIC_NO_OPTIMIZE,
      .m_nkeys = 0,
      .m_typename = type.name().c_str(),
      .m_keys = nullptr,
      .m_nops = static_cast<std::uint32_t>(type.operations().size()),
      .m_ops = type.operations().data(),
      .m_meta = ""};
  const std::string name = name_on_wire(topic);
  return created(dds_create_topic(participant_, &descriptor, name.c_str(), nullptr, nullptr),
                 fmt::format("the topic '{}'", name));
}

Result<Writer*> Participant::writer(const std::string& topic, const PortType& type,
                                    const std::optional<e2e::Settings>& e2e) {
  if (const Result<> fits = e2e::check_fit(type, e2e); !fits) return fail(fits.error());
  Writer& writer = writers_.emplace_back(type, e2e);
  const Qos qos = best_effort(1);
  const std::string label = layout_label(layout_hash(type));
  dds_qset_userdata(qos.get(), label.data(), label.size());
  return create_topic(topic, writer.type_)
      .and_then([&](std::int32_t entity) {
        return created(dds_create_writer(participant_, entity, qos.get(), nullptr),
                       "a writer for " + topic);
      })
      .map([&](std::int32_t entity) {
        writer.entity_ = entity;
        return &writer;
      });
}

Result<Reader*> Participant::reader(const std::string& topic, const PortType& type, int depth,
                                    std::function<void()> on_data,
                                    const std::optional<e2e::Settings>& e2e) {
  if (const Result<> fits = e2e::check_fit(type, e2e); !fits) return fail(fits.error());
  Reader& reader = readers_.emplace_back(type, e2e, std::move(on_data));
  reader.topic_ = name_on_wire(topic);
  const std::unique_ptr<dds_listener_t, void (*)(dds_listener_t*)> listener(
      dds_create_listener(&reader), dds_delete_listener);
  if (reader.on_data_) {
    dds_lset_data_available(
        listener.get(), [](dds_entity_t, void* self) { static_cast<Reader*>(self)->on_data_(); });
  }
  return create_topic(topic, reader.type_)
      .and_then([&](std::int32_t entity) {
        return created(
            dds_create_reader(participant_, entity, best_effort(depth).get(), listener.get()),
            "a reader for " + topic);
      })
      .map([&](std::int32_t entity) {
        reader.entity_ = entity;
        return &reader;
      });
}

std::vector<std::string> Participant::find_mismatches() {
  if (publications_ == 0)
    publications_ =
        dds_create_reader(participant_, DDS_BUILTIN_TOPIC_DCPSPUBLICATION, nullptr, nullptr);
  std::vector<std::string> found;
  dds_sample_info_t info{};
  for (void* loan = nullptr; dds_take(publications_, &loan, &info, 1, 1) == 1; loan = nullptr) {
    const auto& writer = *static_cast<const dds_builtintopic_endpoint_t*>(loan);
    for (const Reader& reader : readers_) {
      if (!info.valid_data || reader.topic_ != writer.topic_name ||
          reader.type_.name() == writer.type_name)
        continue;
      found.push_back(fmt::format("a writer on {} is not heard: it sends {}, and {} is expected{}",
                                  reader.topic_, writer.type_name, reader.type_.name(),
                                  reader.receiver_ ? ", with E2E protection" : ""));
    }
    dds_return_loan(publications_, &loan, 1);
  }
  return found;
}

}  // namespace takt::dds
